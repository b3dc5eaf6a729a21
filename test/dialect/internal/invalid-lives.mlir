// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// Who may write, read and give up a buffer, and when.

func.func @two_writers(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-note @below {{it was written here}}
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  skc.kernel {
    skc.loop %i < %n {
      // expected-error @below {{writes a buffer that has a writer already}}
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @read_before_written(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-error @below {{uses a buffer before it is written}}
      %old = skc.load %a[%i] : memref<?xf32>
      skc.store %old : f32 into %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @never_written(%x: tensor<?xf32>) -> tensor<?xf32> {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %a = skc.alloc [%n] : memref<?xf32>
  // expected-error @below {{uses a buffer before it is written}}
  %y = skc.pack %a : memref<?xf32> as [%n] : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @another_iteration(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  %b = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-note @below {{it is written here}}
      skc.store %one : f32 into %a[%i] : memref<?xf32>
      // expected-error @below {{reads what another iteration writes}}
      %first = skc.load %a[%c0] : memref<?xf32>
      skc.store %first : f32 into %b[%i] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @after_release(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  // expected-note @below {{it ended here}}
  skc.release %a : memref<?xf32>
  // expected-error @below {{uses a value whose life has ended}}
  %first = skc.load %a[%c0] : memref<?xf32>
  return
}

// -----

func.func @argument_as_result(%x: tensor<?xf32>) -> tensor<?xf32> {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : memref<?xf32>
  // expected-error @below {{takes a value that its block does not own}}
  %y = skc.pack %in : memref<?xf32> as [%n] : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @shared_results(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  %view = skc.view %a : memref<?xf32> as [%n] : memref<?xf32>
  // expected-note @below {{it was taken here}}
  %y = skc.pack %a : memref<?xf32> as [%n] : tensor<?xf32>
  // expected-error @below {{takes a value that is already taken}}
  %z = skc.pack %view : memref<?xf32> as [%n] : tensor<?xf32>
  return %y, %z : tensor<?xf32>, tensor<?xf32>
}

// -----

func.func @overwrites_what_it_needs(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  %b = skc.reuse %a : memref<?xf32> as [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-error @below {{may read an element that is overwritten}}
      %first = skc.load %a[%c0] : memref<?xf32>
      // expected-note @below {{its memory is reused here}}
      skc.store %first : f32 into %b[%i] : memref<?xf32>
    }
  }
  return
}

// -----

func.func @after_reuse(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  %b = skc.reuse %a : memref<?xf32> as [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      // expected-note @below {{it ended here}}
      skc.store %one : f32 into %b[%i] : memref<?xf32>
    }
  }
  // expected-error @below {{uses a value whose life has ended}}
  %first = skc.load %a[%c0] : memref<?xf32>
  return
}

// -----

func.func @yields_an_outer_buffer(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  %b = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %b[%i] : memref<?xf32>
    }
  }
  %r = skc.repeat %n (%a : memref<?xf32>) -> memref<?xf32> {
  ^bb0(%t: i64, %carry: memref<?xf32>):
    // expected-error @below {{takes a value that its block does not own}}
    skc.next %b : memref<?xf32>
  }
  return
}

// -----

func.func @initial_value_is_read(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  // expected-note @below {{it is used here}}
  %first = skc.load %a[%c0] : memref<?xf32>
  // expected-error @below {{takes a buffer that has another use}}
  %r = skc.repeat %n (%a : memref<?xf32>) -> memref<?xf32> {
  ^bb0(%t: i64, %carry: memref<?xf32>):
    skc.next %carry : memref<?xf32>
  }
  return
}

// -----

func.func @carry_without_a_view(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  %r = skc.repeat %n (%a : memref<?xf32>) -> memref<?xf32> {
  ^bb0(%t: i64, %carry: memref<?xf32>):
    // expected-error @below {{needs a view of a carried buffer}}
    %first = skc.load %carry[%c0] : memref<?xf32>
    skc.next %carry : memref<?xf32>
  }
  return
}

// -----

func.func @store_between_kernels(%x: tensor<?xf32>) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %c0 = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %a = skc.alloc [%n] : memref<?xf32>
  skc.kernel {
    skc.loop %i < %n {
      skc.store %one : f32 into %a[%i] : memref<?xf32>
    }
  }
  // expected-error @below {{must be in a kernel}}
  skc.store %one : f32 into %a[%c0] : memref<?xf32>
  return
}

// -----

func.func @buffer_of_no_owner(%x: tensor<?xf32>, %either: i1) {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : memref<?xf32>
  // expected-error @below {{cannot stand between kernels}}
  %chosen = arith.select %either, %in, %in : memref<?xf32>
  skc.kernel {}
  return
}
