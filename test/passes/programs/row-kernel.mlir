// RUN: skerry run %s %examples/matrix.mtx | FileCheck %s
// RUN: skerry-opt %s > %t
// RUN: skerry-opt %s --mlir-print-op-generic | skerry-opt | diff - %t

// A kernel of two stages, written in the internal dialect: each entry over the sum of its row.
// The rows of the matrix are (0.5, -1.25), (2), (-0.125, 0, 0.75) and (0.25).

// CHECK: 7 entries
// CHECK-NEXT: (0, 0) -0.666666
// CHECK-NEXT: (0, 3) 1.666666
// CHECK-NEXT: (1, 1) 1{{$}}
// CHECK-NEXT: (2, 0) -0.2{{$}}
// CHECK-NEXT: (2, 2) 0{{$}}
// CHECK-NEXT: (2, 4) 1.2{{$}}
// CHECK-NEXT: (3, 3) 1{{$}}

!Csr = tensor<?x?xf32, #skerry.csr<i32>>
!Pattern = !skc.pattern<#skerry.csr<i32>>

func.func @main(%x: !Csr) -> !Csr {
  %rows = skc.extent_of %x, 0 : !Csr
  %columns = skc.extent_of %x, 1 : !Csr
  %pattern = skc.pattern_of %x : !Csr -> !Pattern
  %nnz = skc.nnz %pattern : (!Pattern) -> i64
  %offsets, %longest = skc.offsets %pattern {axes = 1} : (!Pattern) -> (memref<?xi32>, i64)
  %in = skc.values_of %x : !Csr as [%nnz] : memref<?xf32>
  %out = skc.alloc [%nnz] : memref<?xf32>
  skc.kernel {
    skc.loop %row < %rows {
      %sum = skc.loop %e < %nnz in %offsets[%row] : memref<?xi32> -> (sum f32) {
        %value = skc.load %in[%e] : memref<?xf32>
        skc.yield %value : f32
      }
      skc.loop %e < %nnz in %offsets[%row] : memref<?xi32> {
        %value = skc.load %in[%e] : memref<?xf32>
        %share = arith.divf %value, %sum : f32
        skc.store %share : f32 into %out[%e] : memref<?xf32>
      }
    }
  }
  %y = skc.pack %out : memref<?xf32> on %pattern : !Pattern as [%rows, %columns] : !Csr
  return %y : !Csr
}
