// RUN: skerry-opt %s --skerry-fuse --skerry-plan-buffers | FileCheck %s

!B = memref<?xf32>
!Coo = tensor<?xf32, #skerry.coo<i64>>
!P = !skc.pattern<#skerry.coo<i64>>

// An extent's check goes to the top. The gather, which only the check of its index makes safe,
// stays behind that, although it reads the same array as the first kernel. The allocation comes last.
// CHECK-LABEL: func.func @checks(
// CHECK: skc.require_equal
// CHECK: skc.kernel
// CHECK: (max i64)
// CHECK: skc.require %
// CHECK-NEXT: skc.alloc
// CHECK-NEXT: skc.kernel {{.*}}must wait for a check of data
func.func @checks(%x: tensor<?xf32>, %at: tensor<?xi64>) -> tensor<?xf32> {
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %m = skc.extent_of %at, 0 : tensor<?xi64>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : !B
  %places = skc.values_of %at : tensor<?xi64> as [%m] : memref<?xi64>
  %out = skc.alloc [%m] : !B
  %cell = skc.alloc [] : memref<i64>
  skc.kernel {
    %most = skc.loop %i < %m -> (max i64) {
      %place = skc.load %places[%i] : memref<?xi64>
      skc.yield %place : i64
    }
    skc.store %most : i64 into %cell[] : memref<i64>
  }
  %most = skc.load %cell[] : memref<i64>
  %fits = arith.cmpi slt, %most, %n : i64
  skc.require %fits, "out of range" ()
  skc.require_equal %n, %m, "{} is not {}"
  skc.kernel {
    skc.loop %i < %m {
      %place = skc.load %places[%i] : memref<?xi64>
      %v = skc.load %in[%place] : !B
      skc.store %v : f32 into %out[%i] : !B
    }
  }
  %y = skc.pack %out : !B as [%m] : tensor<?xf32>
  return %y : tensor<?xf32>
}

// What is derived from a pattern is made when it is first needed, and not all at the top.
// CHECK-LABEL: func.func @derived(
// CHECK: %[[FIRST:[^ ]+]], %{{.+}} = skc.align
// CHECK-NOT: skc.align
// CHECK: skc.scatter
// CHECK: skc.release %[[FIRST]]
// CHECK: skc.align
// CHECK: skc.reuse
// CHECK: skc.scatter
func.func @derived(%x: !Coo, %y: !Coo, %z: !Coo) -> !Coo {
  %c1 = arith.constant 1 : i64
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %n = skc.extent_of %x, 0 : !Coo
  %all = skc.pattern_of %x : !Coo -> !P
  %p = skc.pattern_of %y : !Coo -> !P
  %q = skc.pattern_of %z : !Coo -> !P
  %nnz = skc.nnz %all : (!P) -> i64
  %ofQ, %sameQ = skc.align %all, %q : (!P, !P) -> (memref<?xi64>, i64)
  %ofP, %sameP = skc.align %all, %p : (!P, !P) -> (memref<?xi64>, i64)
  %a = skc.alloc [%nnz, %c1] : memref<?x?xf32>
  skc.kernel {
    skc.scatter sum %c1 into %a : memref<?x?xf32> init {
    ^bb0(%row: i64, %column: i64):
      skc.yield %zero : f32
    } target {
    ^bb0(%i: i64):
      %row = skc.load %ofP[%i] : memref<?xi64>
      skc.yield %row : i64
    } update {
    ^bb0(%i: i64, %column: i64):
      skc.yield %one : f32
    }
  }
  %b = skc.alloc [%nnz, %c1] : memref<?x?xf32>
  skc.kernel {
    skc.scatter sum %c1 into %b : memref<?x?xf32> init {
    ^bb0(%row: i64, %column: i64):
      %v = skc.load %a[%row, %column] : memref<?x?xf32>
      skc.yield %v : f32
    } target {
    ^bb0(%i: i64):
      %row = skc.load %ofQ[%i] : memref<?xi64>
      skc.yield %row : i64
    } update {
    ^bb0(%i: i64, %column: i64):
      skc.yield %one : f32
    }
  }
  %values = skc.view %b : memref<?x?xf32> as [%nnz] : !B
  %r = skc.pack %values : !B on %all : !P as [%n] : !Coo
  return %r : !Coo
}

// A check in a branch may be what makes the later load safe.
// CHECK-LABEL: func.func @check_in_a_branch(
// CHECK-NOT: skc.load
// CHECK: scf.if
// CHECK: skc.load
func.func @check_in_a_branch(%x: tensor<?xf32>) -> tensor<f32> {
  %c0 = arith.constant 0 : i64
  %never = arith.constant false
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : !B
  %isEmpty = arith.cmpi eq, %n, %c0 : i64
  scf.if %isEmpty {
    skc.require %never, "there is no first element" ()
  }
  %first = skc.load %in[%c0] : !B
  %out = skc.alloc [] : memref<f32>
  skc.kernel {
    skc.store %first : f32 into %out[] : memref<f32>
  }
  %y = skc.pack %out : memref<f32> as [] : tensor<f32>
  return %y : tensor<f32>
}
