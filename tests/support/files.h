// Files and seeded bytes for tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace blindfetch::testing {

// A new folder that is removed with everything in it.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  // Returns the file's path. Folders on the way are made.
  std::string write(const std::string& name, std::string_view contents) const;
  // Sorted.
  std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void flip_bit(const std::filesystem::path& path, uint64_t offset);

std::string random_bytes(size_t size, uint64_t seed = 1);

// A file under tests/data.
std::filesystem::path fixture(const std::string& name);
// A file under $BLINDFETCH_TEST_DATA, which holds public data sets. It may not exist.
std::filesystem::path public_data(const std::string& name);

}  // namespace blindfetch::testing
