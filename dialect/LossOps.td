#ifndef SKERRY_DIALECT_LOSSOPS_TD
#define SKERRY_DIALECT_LOSSOPS_TD

include "skerry/dialect/OpBase.td"

// One loss per element of operands that have one shape.
class Skerry_LossOp<string mnemonic, list<string> names, dag attrs = (ins)>
    : Skerry_ElementwiseOp<mnemonic, names, "Same"> {
  dag inputs = !dag(ins, !listsplat(Skerry_Dense<Skerry_Float>, !size(names)),
                    names);
  dag attributes = attrs;
  string sampleOperands = !interleave(!foreach(name, names, "%" # name), ", ");

  let arguments = !con(inputs, attrs);
  let results = (outs Skerry_Dense<Skerry_Float>:$result);
  let example = "%loss = skerry." # mnemonic # "(" # sampleOperands #
                ") : tensor<8x1xf32>";
}

class Skerry_LossGradOp<Skerry_LossOp forward>
    : Skerry_InferredOp<forward.opName # "_grad"> {
  let summary = "Gradient of `" # forward.opName # "`";
  let details = "    For the gradient of `label`, use `skerry.grad`.";
  let example = "%dpred = skerry." # opName # "(" # forward.sampleOperands #
                ", %dout) : tensor<8x1xf32>";

  let arguments = !con(forward.inputs, (ins Skerry_Dense<Skerry_Float>:$dout),
                       forward.attributes);
  let results = (outs Skerry_Dense<Skerry_Float>:$dpred);
  let inference = forward.inference;
}

def Skerry_RankLossOp : Skerry_LossOp<"rank_loss", ["label", "left", "right"]> {
  let summary = "Pairwise ranking loss";
  let details = [{
    log(1 + exp(d)) − label·d for each element, where d = left − right. It is
    finite for every finite d.
  }];
  let formula = [{select(left - right > 0, 1 - label, -label) * (left - right) +
                  log1p(exp(-abs(left - right)))}];
}

def Skerry_RankLossGradOp : Skerry_LossGradOp<Skerry_RankLossOp> {
  let example = [{%dleft, %dright = skerry.rank_loss_grad(%label, %left, %right, %dout)
        : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>)
        -> (tensor<8xf32>, tensor<8xf32>)}];
  let results = (outs Skerry_Dense<Skerry_Float>:$dleft,
                      Skerry_Dense<Skerry_Float>:$dright);
  let inference = Skerry_RankLossOp.inference # ", op.getRight().getType()";
}

def Skerry_LogLossOp : Skerry_LossOp<"log_loss", ["pred", "label"],
                                     (ins Skerry_ScalarOr<"1e-4">:$epsilon)> {
  let summary = "Binary cross-entropy";
  let details = [{
    −label·log(pred + epsilon) − (1 − label)·log(1 − pred + epsilon), for each
    element.
  }];
  let formula = [{-label * log(pred + getEpsilon()) -
                  (1 - label) * log(1 - pred + getEpsilon())}];
}

def Skerry_LogLossGradOp : Skerry_LossGradOp<Skerry_LogLossOp>;

def Skerry_HingeLossOp : Skerry_LossOp<"hinge_loss", ["pred", "label"]> {
  let summary = "Hinge loss, for labels of 0 and 1";
  let details = [{
    max(0, 1 − pred·t) for each element, where t = 2·label − 1. The gradient is 0
    where pred·t is exactly 1.
  }];
  let formula = [{select(pred * (2 * label + -1) > 1, pred.like(0),
                         1 - pred * (2 * label + -1))}];
}

def Skerry_HingeLossGradOp : Skerry_LossGradOp<Skerry_HingeLossOp>;

def Skerry_L1NormOp : Skerry_InferredOp<"l1_norm"> {
  let summary = "The sum of all absolute values";
  let example = "%norm = skerry.l1_norm(%x) : (tensor<4x8xf32>) -> tensor<f32>";

  let arguments = (ins Skerry_Tensor<Skerry_Float>:$x);
  let results = (outs Skerry_Dense<Skerry_Float>:$result);
  let inference = "infer.reduceSum(op.getX(), {}, /*keepDim=*/false)";
}

def Skerry_L1NormGradOp : Skerry_InferredOp<"l1_norm_grad"> {
  let summary = "Gradient of `l1_norm`";
  let example = [{%dx = skerry.l1_norm_grad(%x, %dout)
        : (tensor<4x8xf32>, tensor<f32>) -> tensor<4x8xf32>}];

  let arguments = (ins Skerry_Tensor<Skerry_Float>:$x,
                       Skerry_Dense<Skerry_Float>:$dout);
  let results = (outs Skerry_Tensor<Skerry_Float>:$dx);
  let inference = !strconcat("infer.gradient(op.getX(), op.getDout(), ",
                             Skerry_L1NormOp.inference, ")");
}

#endif // SKERRY_DIALECT_LOSSOPS_TD
