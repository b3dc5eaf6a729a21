skerry_unit_test(LaneAnalysisTest SOURCES LaneAnalysisTest.cpp
  LIBRARIES Skerry SkerryUsesMLIR)
skerry_unit_test(ScatterWorkTest SOURCES ScatterWorkTest.cpp LIBRARIES Skerry)
