#pragma once

namespace skerry::cli {

/// The whole of the `skerry` command. It takes over the process's signals, and
/// may end it. Gives the exit status.
int runCommand(int argc, char **argv);

} // namespace skerry::cli
