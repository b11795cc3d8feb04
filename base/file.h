// Files whose every failure names the path, and output that appears whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/bytes.h"

namespace blindfetch {

// Identifies a file, whatever its names are.
struct FileId {
  bool operator==(const FileId&) const = default;

  uint64_t device;
  uint64_t inode;
};

// Owns a file descriptor. A failed system call throws an Error that names the file, of kind
// kUnavailable unless the function says otherwise.
class File {
 public:
  // Opens a file for reading; "-" is standard input. Throws a kInput Error if the path cannot be
  // opened or is a folder.
  static File open(const std::filesystem::path& path);

  // Creates a nameless file in `folder`, which only this process can reach. An empty folder means
  // $TMPDIR or /tmp. Throws a kInput Error if the file cannot be created.
  static File temporary(const std::filesystem::path& folder = {});

  // Takes over `descriptor`, or holds none if it is negative. Messages call the file `name`.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  // These return the name for messages, and the descriptor, which the File still owns.
  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }

  // These ask the system for the file's identity, whether it is a regular file (not a pipe or a
  // device), and its size in bytes.
  FileId id() const;
  bool is_regular() const;
  uint64_t size() const;

  // Reads from the current position, and returns the number of bytes read. That is less than
  // `into.size()` only at the end of the file.
  size_t read(ByteSpan into);

  // Reads like `read`, but returns as soon as a pipe has given any bytes. Returns zero only at the
  // end of the file.
  size_t read_some(ByteSpan into);

  // Fills `into` with the bytes from `offset`, and throws a kVerification Error if the file ends
  // first. Several threads may call it at once.
  void read_at(uint64_t offset, ByteSpan into) const;

  // These write all of `bytes`: the first at the current position, and the second at `offset`.
  void write(ByteView bytes);
  void write_at(uint64_t offset, ByteView bytes);

 private:
  int descriptor_;
  std::string name_;
};

// The worst event that a published file is sure to survive whole: the process being killed, or a
// power cut, which costs an fsync of the file and of its folder.
enum class Durability : uint8_t { kKill, kPowerCut };

// An output that is written to a temporary file and atomically replaces its path on `publish`. If
// it is destroyed before that, it leaves no trace.
class OutputFile {
 public:
  // Returns whether output to `path` is written directly and not through a temporary file. That is
  // so for a device, a pipe, or one of the process's own descriptors, such as /dev/stdout.
  static bool is_written_in_place(const std::filesystem::path& path);

  // Starts the output for `path`. It takes the permissions of any file that it will replace, and
  // its owner where that is allowed. Throws a kInput Error if the file cannot be created.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Returns the file to write to.
  File& file() { return file_; }

  // Returns the folder that the file will be in, or an empty path if it is written in place.
  std::filesystem::path folder() const { return path_.parent_path(); }

  // Moves the finished file to its path, unless it is written in place. Throws a kUnavailable Error
  // if that fails.
  void publish(Durability durability = Durability::kPowerCut);

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  // empty while the file has no name
  File file_;
};

}  // namespace blindfetch
