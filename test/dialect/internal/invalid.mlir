// RUN: skerry-opt %s --split-input-file --verify-diagnostics

func.func @extents(%n: i64) {
  // expected-error @below {{there is an extent for each axis}}
  %buffer = skc.alloc [%n] : memref<?x?xf32>
  return
}

// -----

func.func @indices(%buffer: memref<?x?xf32>, %i: i64) {
  // expected-error @below {{needs an index for each axis of 'memref<?x?xf32>'}}
  %x = skc.load %buffer[%i] : memref<?x?xf32>
  return
}

// -----

func.func @half_a_complex_number(%buffer: memref<complex<f32>>, %x: f32) {
  // expected-error @below {{has the wrong types for an element of 'memref<complex<f32>>'}}
  skc.store %x : f32 into %buffer[] : memref<complex<f32>>
  return
}

// -----

func.func @yielded_type(%n: i64) {
  // expected-error @below {{needs a combiner and a yielded value for each result}}
  %sum = skc.loop %i < %n -> (sum f32) {
    skc.yield %i : i64
  }
  return
}

// -----

func.func @combiner(%n: i64) {
  // expected-error @below {{unknown combiner 'product'}}
  %all = skc.loop %i < %n -> (product i64) {
    skc.yield %i : i64
  }
  return
}

// -----

func.func @offsets(%n: i64, %offsets: memref<?xi32>) {
  // expected-error @below {{needs the offsets of a pattern or a map}}
  skc.loop %i < %n in %offsets[%n] : memref<?xi32> {}
  return
}
