#include "layouts/keys/json_key.h"

#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

using Json = nlohmann::json;

// Walks an object, and tells which of its members each value is in.
class Walker : public Json::json_sax_t {
 public:
  // Why the record will not do, or empty.
  std::string walk(std::string_view json) {
    // The parser would stop at a zero byte and skip a byte-order mark, and the record is later
    // printed as it is.
    if (json.find('\0') != std::string_view::npos || json.starts_with('\xEF')) {
      return "invalid JSON; each line should be one JSON object";
    }
    Json::sax_parse(json, this);
    return fault_;
  }

  bool null() override { return value(std::nullopt); }
  bool boolean(bool /*value*/) override { return value(std::nullopt); }
  bool binary(binary_t& /*value*/) override { return value(std::nullopt); }
  bool number_integer(number_integer_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(number_unsigned_t number) override { return value(std::to_string(number)); }
  bool number_float(number_float_t /*number*/, const string_t& text) override {
    return value(text);
  }
  bool string(string_t& text) override { return value(text); }

  bool start_object(size_t /*size*/) override {
    return (depth_ == 0 || value(std::nullopt)) && enter();
  }
  bool start_array(size_t /*size*/) override { return value(std::nullopt) && enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    path_.resize(path_sizes_.back());
    path_.append(depth_ == 1 ? "" : ".").append(name);
    if (depth_ == 1) top_size_ = name.size();
    return depth_ != 1 || on_member(name);
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& /*error*/) override {
    return stop(
        concat("invalid JSON at column ", position, "; each line should be one JSON object"));
  }

 protected:
  // Returns whether the current value is within a member. A nested one has dots between its names.
  bool is_within(std::string_view member) const {
    return top_size_ <= member.size() && path_.starts_with(member) &&
           (path_.size() == member.size() || path_[member.size()] == '.');
  }

  bool stop(std::string fault) {
    fault_ = std::move(fault);
    return false;
  }

 private:
  virtual bool on_member(const std::string& /*name*/) { return true; }
  // Only strings and numbers have a text.
  virtual bool on_value(std::optional<std::string_view> text) = 0;

  bool enter() {
    path_sizes_.push_back(path_.size());
    return ++depth_ <= kMaxJsonDepth ||
           stop(concat("the JSON is nested over ", kMaxJsonDepth, " deep"));
  }

  bool leave() {
    path_.resize(path_sizes_.back());
    path_sizes_.pop_back();
    --depth_;
    return true;
  }

  bool value(std::optional<std::string_view> text) {
    return depth_ == 0 ? stop("each line should be one JSON object") : on_value(text);
  }

  std::string fault_;
  size_t depth_ = 0;
  std::string path_;
  std::vector<size_t> path_sizes_;  // at the start of each open object or array
  size_t top_size_ = 0;             // of the path's first name
};

class KeyFinder final : public Walker {
 public:
  std::optional<std::string> member;
  std::optional<std::string> found;

 private:
  bool on_member(const std::string& name) override {
    if (!member) member = name;
    wanted_ = name == *member;
    return !(wanted_ && found) || stop("the object has the member " + quote(name) + " twice");
  }

  bool on_value(std::optional<std::string_view> text) override {
    if (!std::exchange(wanted_, false)) return true;
    found = text;
    return text || stop("the key " + quote(member.value_or("")) + " is not a string or a number");
  }

  bool wanted_ = false;
};

class TextFinder final : public Walker {
 public:
  explicit TextFinder(const std::string* member) : member_(member) {}

  std::vector<std::string> texts;

 private:
  bool on_value(std::optional<std::string_view> text) override {
    if (text && (member_ == nullptr || is_within(*member_))) texts.emplace_back(*text);
    return true;
  }

  const std::string* member_;
};

}  // namespace

JsonKey find_json_key(std::string_view json, const std::string* member) {
  KeyFinder finder;
  if (member != nullptr) finder.member = *member;
  std::string fault = finder.walk(json);
  if (fault.empty() && !finder.found) {
    fault =
        finder.member ? "the object has no member " + quote(*finder.member) : "the object is empty";
  }
  return {finder.member.value_or(""), finder.found.value_or(""), std::move(fault)};
}

JsonTexts find_json_texts(std::string_view json, const std::string* member) {
  TextFinder finder(member);
  std::string fault = finder.walk(json);
  return {std::move(finder.texts), std::move(fault)};
}

}  // namespace blindfetch
