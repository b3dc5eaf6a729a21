// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// What a kernel may hold, and what its stores must cover.

func.func @short_loop(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2 : i64
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %two {
      // expected-error @below {{needs a loop of its own over all of axis 0}}
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @shifted_store(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      %j = arith.subi %n, %i : i64
      // expected-error @below {{needs a loop of its own over all of axis 0}}
      skc.store %one : f32 into %a[%j] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @diagonal(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n, %n] : memref<?x?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-error @below {{needs a loop of its own over all of axis 1}}
      skc.store %one : f32 into %a[%i, %i] : memref<?x?xf32>
    }
  }
  return
}

// -----

func.func @first_element(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : i64
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel "scheduled" {
    // expected-error @below {{leaves some elements unwritten}}
    skc.store %one : f32 into %a[%c0] : memref<?xf32>
  }
  return
}

// -----

func.func @repeated_store(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.loop %j < %n {
        // expected-error @below {{writes an element more than once}}
        skc.store %one : f32 into %a[%j] : memref<?xf32>
      }
    }
  }
  return
}

// -----

func.func @writes_an_argument(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.values_of %x : tensor<?xf32> as [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-error @below {{can write only to an alloc, a reuse or scratch}}
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @written_in_each_trip(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  scf.for %t = %c0 to %n step %c1 : i64 {
    skc.kernel {
      skc.loop %i < %n {
        // expected-error @below {{writes a buffer of another block}}
        skc.store %one : f32 into %a[%i] : memref<?xf32>
      }
    }
  }
  return
}

// -----

func.func @alloc_in_a_kernel(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  skc.kernel {
    // expected-error @below {{cannot be in a kernel}}
    %a = skc.alloc [%n] : memref<?xf32>
  }
  return
}

// -----

func.func @scratch_of_no_loop(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  skc.kernel {
    // expected-error @below {{must be in a loop, with extents from outside the kernel}}
    %a = skc.scratch [%n] : memref<?xf32>
  }
  return
}

// -----

func.func @scatter_of_another_type(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n, %n] : memref<?x?xf32>
  skc.kernel {
    // expected-error @below {{needs `init` and `update` to yield an element for two i64 indices}}
    skc.scatter %n into %a : memref<?x?xf32> init {
    ^bb0(%row: i64, %column: i64):
      skc.yield %row : i64
    } target {
    ^bb0(%i: i64):
      skc.yield %i : i64
    } update {
    ^bb0(%i: i64, %column: i64):
      skc.yield %one : f32
    }
  }
  return
}

// -----

func.func @view_of_another_type(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : memref<?xf32>
  // expected-error @below {{cannot change the element type}}
  %wide = skc.view %in : memref<?xf32> as [%n] : memref<?xf64>
  return
}

// -----

func.func @reuse_of_another_size(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  // expected-error @below {{needs the extents of its source}}
  %b = skc.reuse %a : memref<?xf32> as [%n, %n] : memref<?x?xf32>
  return
}
