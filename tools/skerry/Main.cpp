#include "skerry/tools/skerry/Dispatch.h"

int main(int argc, char **argv) { return skerry::cli::runCommand(argc, argv); }
