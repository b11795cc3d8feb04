// Showing progress as one line of a terminal.
#pragma once

namespace blindfetch {

// From now on, draws the line of every Progress on standard error, if that is a terminal.
void show_progress_on_terminal();

}  // namespace blindfetch
