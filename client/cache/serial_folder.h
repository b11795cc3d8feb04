// A SerialStore in a folder, with a file for each server.
#pragma once

#include <filesystem>

#include "client/core/publisher.h"

namespace blindfetch {

// Takes the reason why serials cannot be read or kept.
using SerialWarning = std::function<void(const std::string& reason)>;

// Returns a store in `folder`, which is made when first needed and is private to the user. Where
// that fails, it goes on with nothing kept, and tells `warn` if that is set.
std::shared_ptr<SerialStore> make_serial_folder(std::filesystem::path folder, SerialWarning warn);

// Returns the store in `serials` under the user's folder for state.
std::shared_ptr<SerialStore> make_user_serials(SerialWarning warn = nullptr);

}  // namespace blindfetch
