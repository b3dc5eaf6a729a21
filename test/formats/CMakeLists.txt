skerry_unit_test(FormatsTest SOURCES FormatsTest.cpp LIBRARIES SkerryFormats)
