// The bytes of a user's input: a file or standard input, unzipped where it is gzipped, and turned
// into UTF-8 where it is text. Every input of both programs comes through here.
#pragma once

#include <atomic>
#include <optional>
#include <ostream>

#include "base/error.h"
#include "base/file.h"
#include "base/input/gunzip.h"
#include "base/input/transcoder.h"
#include "base/progress.h"

namespace blindfetch {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Returns whether the path ends in .gz, in either case.
bool named_gzip(const std::filesystem::path& path);

// Returns the path's file name, without any .gz.
std::filesystem::path unzipped_name(const std::filesystem::path& path);

// How an InputStream treats compressed, large or endless input.
struct InputOptions {
  bool may_be_gzip = true;           // if so, gzip is recognized by its first bytes
  bool limits_expansion = true;      // refuses gzip that grows a hundredfold, once past 16 MiB
  uint64_t most_bytes = UINT64_MAX;  // the limit on the input's size, after unzipping
  // Once this is set, the input ends after what its pipe already holds.
  const std::atomic<bool>* stop = nullptr;
};

// Reads one input from front to back, and reports its progress.
class InputStream {
 public:
  using Source = Gunzip::Source;

  // Takes over `file`, and reads nothing yet.
  explicit InputStream(File file, const InputOptions& options = {});
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  // Makes the input the bytes that were packed in it. `open` takes the source of the bytes so far,
  // and returns that of the unpacked ones, to which the options' limits apply too. A source that
  // has thrown must throw on every later call. This must come before `take_as_text` and `read`.
  void unpack(const std::function<Source(Source)>& open);

  // If the input is a whole regular file with nothing to unzip, returns that file for reading at
  // any offset, and counts it as read. Otherwise returns nothing, and changes nothing.
  std::optional<File> take_plain_file();

  // These get and set the name of what the input holds, such as a.csv for a.csv.gz.
  const std::filesystem::path& inner_name() const { return inner_name_; }
  void set_inner_name(std::filesystem::path name) { inner_name_ = std::move(name); }

  // Makes `read` return UTF-8, and must come before any `read`. The input's encoding is the one
  // that a byte-order mark names, or else `encoding`, or else UTF-8. Bytes that are invalid in it
  // come out as invalid UTF-8. `notices`, if set, receives what `note` writes. Throws a kInput
  // Error if the encoding is unknown.
  void take_as_text(const std::optional<std::string>& encoding = {},
                    std::ostream* notices = nullptr);

  // Returns the name of the encoding that the input is read in.
  const std::string& encoding() const { return encoding_; }

  // Writes the input's name and a remark, such as what was skipped, as one line of the stream that
  // `take_as_text` was given. It does nothing if there is no such stream.
  void note(std::string_view remark) const;

  // Returns the input's name for messages.
  const std::string& name() const { return file_.name(); }

  // Returns the first few KiB without consuming them. It must come before any `read`.
  std::string_view start();

  // Is like `start`, but returns at least `bytes` unless the input ends or is damaged before that.
  std::string_view look_ahead(size_t bytes);

  // Returns what `start` does, with all white space removed.
  std::string squeezed_start();

  // Fills the start of `into`, and returns the number of bytes, which is zero only at the end.
  // Throws a kInput Error if gzip data is damaged or a limit of the options is passed.
  size_t read(ByteSpan into);

 private:
  size_t read_file(ByteSpan into);
  Source limited(Source source);

  File file_;
  InputOptions options_;
  std::optional<Gunzip> gzip_;
  std::optional<Progress> progress_;
  uint64_t file_bytes_ = 0;
  uint64_t last_file_byte_ = UINT64_MAX;
  Source unzipped_;
  bool has_started_ = false;  // whether `unzipped_` has been read from
  bool is_unpacked_ = false;
  std::filesystem::path inner_name_;
  std::string ready_;
  std::string encoding_ = "UTF-8";
  std::optional<Transcoder> transcoder_;
  std::ostream* notices_ = nullptr;
};

// Returns a small file whole, unzipped and converted as by `take_as_text`, for a parser that checks
// the text itself. Throws a kInput Error if it cannot be opened or is over `most_bytes`.
std::string read_text(const std::filesystem::path& path, uint64_t most_bytes);

// Returns read(). If that throws a kInput Error, this throws it again with `name` at its start.
template <class Read>
auto naming_input(const std::string& name, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail(ErrorKind::kInput, name, ": ", error.what());
  }
}

}  // namespace blindfetch
