#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "base/bytes.h"

namespace blindfetch::testing {

namespace fs = std::filesystem;

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "blindfetch-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view contents) const {
  const fs::path path = path_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents).flush()) throw std::runtime_error("cannot write " + path.string());
  return path;
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

void flip_bit(const fs::path& path, uint64_t offset) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  const auto position = static_cast<std::streamoff>(offset);
  const int byte = file.seekg(position).get();
  if (!file.seekp(position).put(static_cast<char>(byte ^ 1)).flush()) {
    throw std::runtime_error("cannot change " + path.string());
  }
}

std::string random_bytes(size_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes(size + 8, '\0');
  for (size_t i = 0; i < size; i += 8) store_le(&writable_bytes_of(bytes)[i], random());
  bytes.resize(size);
  return bytes;
}

fs::path fixture(const std::string& name) { return fs::path(BLINDFETCH_FIXTURES) / name; }

fs::path public_data(const std::string& name) {
  const char* folder = secure_getenv("BLINDFETCH_TEST_DATA");
  return folder == nullptr ? fs::path() : fs::path(folder) / name;
}

}  // namespace blindfetch::testing
