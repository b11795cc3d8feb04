#include "schemes/layouts/json_key.h"

#include <nlohmann/json.hpp>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

using Json = nlohmann::json;

class KeyFinder final : public Json::json_sax_t {
 public:
  explicit KeyFinder(const std::string* member) {
    if (member != nullptr) member_ = *member;
  }

  JsonKey result() && {
    if (fault_.empty() && !text_) {
      fault_ = member_ ? "the object has no member " + quote(*member_) : "the object is empty";
    }
    return {member_.value_or(""), text_.value_or(""), std::move(fault_)};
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
    if (depth_ != 1) return true;
    if (!member_) member_ = name;
    wanted_ = name == *member_;
    return !(wanted_ && text_) || stop("the object has the member " + quote(name) + " twice");
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& /*error*/) override {
    return stop(
        concat("invalid JSON at column ", position, "; each line should be one JSON object"));
  }

 private:
  bool stop(std::string fault) {
    fault_ = std::move(fault);
    return false;
  }

  bool enter() {
    return ++depth_ <= kMaxJsonDepth ||
           stop(concat("the JSON is nested over ", kMaxJsonDepth, " deep"));
  }

  bool leave() {
    --depth_;
    return true;
  }

  bool value(std::optional<std::string_view> text) {
    if (depth_ == 0) return stop("each line should be one JSON object");
    if (!wanted_) return true;
    wanted_ = false;
    if (!text) {
      return stop("the key " + quote(member_.value_or("")) + " is not a string or a number");
    }
    text_ = *text;
    return true;
  }

  std::optional<std::string> member_;
  std::optional<std::string> text_;
  std::string fault_;
  size_t depth_ = 0;
  bool wanted_ = false;
};

}  // namespace

JsonKey find_json_key(std::string_view json, const std::string* member) {
  // The parser would stop at a zero byte and skip a byte-order mark, and the record is later
  // printed as it is.
  if (json.find('\0') != std::string_view::npos || json.starts_with('\xEF')) {
    return {"", "", "invalid JSON; each line should be one JSON object"};
  }
  KeyFinder finder(member);
  Json::sax_parse(json, &finder);
  return std::move(finder).result();
}

}  // namespace blindfetch
