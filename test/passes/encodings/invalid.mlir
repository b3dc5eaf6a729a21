// RUN: skerry-opt %s --skerry-convert-sparse-encodings --split-input-file --verify-diagnostics

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (j : dense, i : compressed)}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func private @csc(tensor<4x8xf32, #format>)

// -----

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (i : compressed, j : compressed)}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func private @doubly_compressed(tensor<4x8xf32, #format>)

// -----

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense)}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func private @blocks(tensor<4x8xf32, #format>)

// -----

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed(nonunique))}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func private @repeats_in_a_row(tensor<4x8xf32, #format>)

// -----

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 16, crdWidth = 16}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func private @narrow_indices(tensor<4x8xf32, #format>)

// -----

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 32}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func private @two_widths(tensor<4x8xf32, #format>)
