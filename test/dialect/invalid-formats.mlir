// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{the index type must be i32 or i64, but is 'i16'}}
func.func private @narrow_index(tensor<4x8xf32, #skerry.csr<i16>>)

// -----

// expected-error @below {{the index type must be i32 or i64, but is 'f32'}}
func.func private @float_index(tensor<4x8xf32, #skerry.coo<f32>>)

// -----

// expected-error @below {{a CSR tensor must have rank 2 or 3, but has rank 1}}
func.func private @csr_vector(tensor<4xf32, #skerry.csr<i32>>)

// -----

// expected-error @below {{must have rank 2 or 3, but has rank 4}}
func.func private @csr_of_rank_four(tensor<1x1x4x8xf32, #skerry.csr<i32>>)

// -----

// expected-error @below {{a COO tensor needs a sparse axis, but has rank 0}}
func.func private @coo_scalar(tensor<f32, #skerry.coo<i32>>)

// -----

// expected-error @below {{needs a sparse axis, but has rank 2 and 2 dense axes}}
func.func private @only_dense_axes(tensor<4x8xf32, #skerry.coo<i32, dense_dims = 2>>)

// -----

// expected-error @below {{dense_dims must not be negative, but is -1}}
func.func private @negative_dense_axes(tensor<4x8xf32, #skerry.coo<i32, dense_dims = -1>>)
