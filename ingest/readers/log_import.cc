#include "ingest/readers/log_import.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <streambuf>

#include "base/input/line_reader.h"
#include "base/text.h"
#include "proto/base64.h"

namespace blindfetch {
namespace {

using AddLeaf = std::function<void(ByteView)>;

// An empty line would be an empty leaf, and move every later index. Logs have none, but the tree of
// Certificate Transparency's test vectors starts with one.
void import_lines(InputStream& input, const AddLeaf& add, bool force) {
  uint64_t blanks = 0;
  for (LineReader lines(input); lines.next();) {
    const std::string_view line = trim_ascii(lines.line());
    if (line.empty()) {
      ++blanks;
      continue;
    }
    if (blanks > 0 && lines.number() > 2 && !force) {
      fail_at_line(lines.number() - 1,
                   "it is blank; remove it, or if it is an empty leaf, give --force");
    }
    if (blanks > 0 && !force) input.note("line 1 is blank, so the first leaf is empty");
    const std::optional<Bytes> leaf = from_base64(line);
    if (!leaf) fail_at_line(lines.number(), quote(line), " is not one leaf in padded base64");
    for (; blanks > 0; --blanks) add({});
    add(*leaf);
  }
}

// The input as the JSON parser takes it, with a limit on what that may gather at once.
class Characters final : public std::streambuf {
 public:
  explicit Characters(InputStream& input) : input_(input) {}

  uint64_t line() const {
    return lines_ + static_cast<uint64_t>(std::count(eback(), gptr(), '\n'));
  }
  void end_token() { token_bytes_ = 0; }

  // False at the end.
  bool skip_space() {
    for (; sgetc() != traits_type::eof() && std::isspace(sgetc()) != 0; sbumpc()) end_token();
    return sgetc() != traits_type::eof();
  }

 private:
  int_type underflow() override {
    lines_ = line();
    buffer_.resize(256 * kKiB);
    buffer_.resize(input_.read(writable_bytes_of(buffer_)));
    setg(buffer_.data(), buffer_.data(), buffer_.data() + buffer_.size());
    token_bytes_ += buffer_.size();
    if (token_bytes_ > kMaxLineBytes) {
      fail_at_line(lines_, "a value is longer than the limit of ", format_size(kMaxLineBytes));
    }
    return buffer_.empty() ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
  }

  InputStream& input_;
  std::string buffer_;
  uint64_t lines_ = 1;
  uint64_t token_bytes_ = 0;
};

// Every object in a list must be a page or an entry: to pass over one would shift the indices.
class Entries final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Entries(Characters& text, const AddLeaf& add) : text_(text), add_(add) {}

  bool start_object(size_t /*size*/) override {
    if (skipped_depth_ == 0 && open_.back() == Open::kList) {
      open_.push_back(Open::kEmptyObject);
      return true;
    }
    return skip_into();
  }

  bool start_array(size_t /*size*/) override {
    if (skipped_depth_ > 0 || (open_.size() > 1 && !is_member("entries"))) return skip_into();
    if (open_.size() > 1) fill_object();
    open_.push_back(Open::kList);
    return true;
  }

  bool end_object() override {
    if (skipped_depth_ == 0 && open_.back() == Open::kEmptyObject) {
      refuse(R"(an object has neither "leaf_input" nor "entries")");
    }
    return end_array();
  }

  bool end_array() override {
    if (skipped_depth_ > 0) {
      --skipped_depth_;
    } else {
      open_.pop_back();
    }
    return true;
  }

  bool key(std::string& name) override {
    key_ = name;
    return true;
  }

  bool string(std::string& value) override {
    if (!is_member("leaf_input")) return other();
    const std::optional<Bytes> leaf = from_base64(value);
    if (!leaf) refuse("its leaf_input, ", quote(value), ", is not padded base64");
    fill_object();
    add_(*leaf);
    ++count_;
    return true;
  }

  bool null() override { return other(); }
  bool boolean(bool /*value*/) override { return other(); }
  bool number_integer(int64_t /*value*/) override { return other(); }
  bool number_unsigned(uint64_t /*value*/) override { return other(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return other(); }
  bool binary(binary_t& /*value*/) override { return other(); }

  bool parse_error(size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    if (text_.sgetc() == Characters::traits_type::eof()) refuse("the JSON ends early or badly");
    refuse(
        "the JSON is malformed at ",
        quote(std::string_view(token).substr(token.size() - std::min<size_t>(token.size(), 20))));
  }

 private:
  enum class Open : uint8_t { kList, kEmptyObject, kObject };

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorKind::kInput, "line ", text_.line(), ", entry ", count_, ": ", parts...);
  }

  bool is_member(std::string_view name) const {
    return skipped_depth_ == 0 && open_.back() != Open::kList && key_ == name;
  }

  void fill_object() {
    if (open_.back() == Open::kObject) refuse("an object holds more than one entry or page");
    if (open_.size() > 8) refuse("pages are nested in pages");
    open_.back() = Open::kObject;
    text_.end_token();
  }

  bool skip_into() {
    other();
    if (++skipped_depth_ > 64) refuse("the JSON is nested too deeply");
    return true;
  }

  bool other() {
    text_.end_token();
    if (skipped_depth_ == 0 && open_.back() == Open::kList) refuse("an entry is not an object");
    if (is_member("leaf_input")) refuse("its leaf_input is not a string");
    if (is_member("entries")) refuse(R"("entries" is not an array)");
    return true;
  }

  Characters& text_;
  const AddLeaf& add_;
  std::vector<Open> open_{Open::kList};  // the file itself is a list
  size_t skipped_depth_ = 0;
  std::string key_;
  uint64_t count_ = 0;
};

}  // namespace

bool looks_like_log(InputStream& input) {
  return input.squeezed_start().starts_with(R"({"entries":[)");
}

void import_log(InputStream& input, const AddLeaf& add, bool force) {
  if (input.squeezed_start().find_first_of("{[") != 0) {
    import_lines(input, add, force);
    return;
  }
  Characters text(input);
  Entries entries(text, add);
  for (std::istream stream(&text); text.skip_space();) {
    nlohmann::json::sax_parse(stream, &entries, nlohmann::json::input_format_t::json, false);
  }
}

}  // namespace blindfetch
