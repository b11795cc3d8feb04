// The page of `serve --demo`, which the build makes from bindings/web/demo.
#pragma once

#include "server/http/options.h"

namespace blindfetch {

// Returns the page, its script and its style sheet.
std::vector<http::StaticFile> demo_files();

}  // namespace blindfetch
