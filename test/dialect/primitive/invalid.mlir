// RUN: skerry-opt %s --split-input-file --verify-diagnostics

func.func @broadcast(%x: tensor<?x?xf32>, %n: i64) {
  // expected-error @below {{needs an axis map that ascends}}
  %y = skp.broadcast %x along [1, 0] as [%n, %n] : tensor<?x?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @transpose(%x: tensor<?x?xf32>) {
  // expected-error @below {{needs a permutation of the axes}}
  %y = skp.transpose %x by [0, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  return
}

// -----

!Csr = tensor<?x?xf32, #skerry.csr<i32>>
func.func @window(%x: !Csr, %n: i64) {
  // expected-error @below {{needs steps of 1 for a sparse result}}
  %y = skp.window %x at [%n, %n] by [%n, %n] as [%n, %n] : !Csr -> !Csr
  return
}

// -----

func.func @reduce(%x: tensor<?xcomplex<f32>>) {
  // expected-error @below {{needs floats or signed integers}}
  %y = skp.reduce max %x keeping [] : tensor<?xcomplex<f32>> -> tensor<complex<f32>>
  return
}

// -----

func.func @contract(%a: tensor<?x?xf32>, %b: tensor<?xf32>) {
  // expected-error @below {{needs each label of the result in an operand, and the rest in both}}
  %y = skp.contract %a [0, 1], %b [0] : tensor<?x?xf32>, tensor<?xf32> -> tensor<?xf32>
  return
}

// -----

!Csr = tensor<?x?xf32, #skerry.csr<i32>>
func.func @both_sparse(%a: !Csr) {
  // expected-error @below {{needs a dense operand}}
  %y = skp.contract %a [0, 2], %a [2, 1] : !Csr, !Csr -> tensor<?x?xf32>
  return
}

// -----

func.func @gather(%x: tensor<?x?xf32>, %i: tensor<?xi64>) {
  // expected-error @below {{needs the axes of the indices in place of the indexed ones}}
  %y = skp.gather %x[%i : tensor<?xi64>] along [1] : tensor<?x?xf32> -> tensor<?xf32>
  return
}

// -----

!Csr = tensor<?x?xf32, #skerry.csr<i32>>
func.func @sample(%x: tensor<?xf32>, %like: !Csr) {
  // expected-error @below {{needs an axis map that suits the format of x}}
  %y = skp.sample %x along [2] : tensor<?xf32> -> !Csr on %like : !Csr
  return
}
