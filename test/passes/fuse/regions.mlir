// RUN: skerry-opt %s --skerry-fuse | FileCheck %s --implicit-check-not=skc.kernel
// RUN: skerry-opt %s --skerry-fuse --skerry-plan-buffers > %t
// RUN: FileCheck %s --check-prefix=PLAN < %t

// What has been planned is left as it is.
// RUN: skerry-opt %t --skerry-fuse --skerry-plan-buffers | diff - %t

!B = memref<?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>
!Pattern = !skc.pattern<#skerry.csr<i32>>

// The constant goes into the loop. The sine stays outside, where it runs once, and takes the
// initial copy with it. The two kernels of a trip become one.
// CHECK-LABEL: func.func @trips(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK: skc.repeat
// CHECK: skc.kernel
// CHECK-NOT: math.sin
// CHECK: %[[E:.+]] = math.exp
// CHECK: arith.addf %[[E]], %cst

// PLAN-LABEL: func.func @trips(
// PLAN: skc.repeat
// PLAN-NEXT: ^bb0(%{{.+}}: i64, %[[CARRY:.+]]: memref
// PLAN-NEXT: %[[OLD:.+]] = skc.view %[[CARRY]]
// PLAN-NEXT: %[[NEW:.+]] = skc.reuse %[[OLD]]
// PLAN-NOT: skc.{{alloc|release}}
// PLAN: skc.next %[[NEW]]
func.func @trips(%x: tensor<?xf32>) -> tensor<?xf32> {
  %half = arith.constant 0.5 : f32
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : !B
  %halves = skc.alloc [%n] : !B
  skc.kernel {
    skc.loop %i < %n {
      skc.store %half : f32 into %halves[%i] : !B
    }
  }
  %sines = skc.alloc [%n] : !B
  skc.kernel {
    skc.loop %i < %n {
      %v = skc.load %in[%i] : !B
      %s = math.sin %v : f32
      skc.store %s : f32 into %sines[%i] : !B
    }
  }
  %first = skc.alloc [%n] : !B
  skc.kernel {
    skc.loop %i < %n {
      %v = skc.load %in[%i] : !B
      skc.store %v : f32 into %first[%i] : !B
    }
  }
  %last = skc.repeat %n (%first : !B) -> !B {
  ^bb0(%t: i64, %carry: !B):
    %old = skc.view %carry : !B as [%n] : !B
    %powers = skc.alloc [%n] : !B
    skc.kernel {
      skc.loop %i < %n {
        %v = skc.load %old[%i] : !B
        %e = math.exp %v : f32
        skc.store %e : f32 into %powers[%i] : !B
      }
    }
    %new = skc.alloc [%n] : !B
    skc.kernel {
      skc.loop %i < %n {
        %e = skc.load %powers[%i] : !B
        %h = skc.load %halves[%i] : !B
        %s = skc.load %sines[%i] : !B
        %sum = arith.addf %e, %h : f32
        %v = arith.mulf %sum, %s : f32
        skc.store %v : f32 into %new[%i] : !B
      }
    }
    skc.next %new : !B
  }
  %y = skc.pack %last : !B as [%n] : tensor<?xf32>
  return %y : tensor<?xf32>
}

// Each pattern that is carried has a reference of its own, and each trip releases the one that
// it was given and those that it derived.
// CHECK-LABEL: func.func @patterns(
// PLAN-LABEL: func.func @patterns(
// PLAN: %[[FIRST:.+]] = skc.retain
// PLAN-NEXT: skc.repeat %{{.+}} (%[[FIRST]] :
// PLAN-NEXT: ^bb0(%{{.+}}: i64, %[[CARRY:.+]]: !skc
// PLAN-NEXT: %[[MAP:.+]] = skc.permute %[[CARRY]]
// PLAN-NEXT: skc.release %[[CARRY]]
// PLAN-NEXT: %[[DERIVED:.+]] = skc.map_pattern %[[MAP]]
// PLAN-NEXT: skc.release %[[MAP]]
// PLAN-NEXT: %[[NEXT:.+]] = skc.retain %[[DERIVED]]
// PLAN-NEXT: skc.release %[[DERIVED]]
// PLAN-NEXT: skc.next %[[NEXT]]
func.func @patterns(%x: !Csr) {
  %n = skc.extent_of %x, 0 : !Csr
  %given = skc.pattern_of %x : !Csr -> !Pattern
  %last = skc.repeat %n (%given : !Pattern) -> !Pattern {
  ^bb0(%t: i64, %carry: !Pattern):
    %map = skc.permute %carry {perm = array<i64: 1, 0>} : (!Pattern) -> !skc.map<#skerry.csr<i32>>
    %derived = skc.map_pattern %map : (!skc.map<#skerry.csr<i32>>) -> !Pattern
    skc.next %derived : !Pattern
  }
  %nnz = skc.nnz %last : (!Pattern) -> i64
  skc.require_equal %nnz, %n, "{} entries, and {} rows"
  return
}
