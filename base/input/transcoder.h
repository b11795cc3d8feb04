// Text in another encoding, as UTF-8.
#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace blindfetch {

// Converts one stream of text to UTF-8, a piece at a time.
class Transcoder {
 public:
  // The byte that replaces input that is invalid in the encoding. Valid UTF-8 never has it.
  static constexpr char kInvalid = '\xFF';

  // Takes any name that iconv knows, and throws a kInput Error for another.
  explicit Transcoder(const std::string& encoding);

  // Returns the next piece as UTF-8. A character that is cut by the end of a piece is held for the
  // next one; if `is_last` is set, it becomes kInvalid.
  std::string convert(std::string_view piece, bool is_last);

 private:
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr,
                                                                               iconv_close};
  size_t unit_bytes_ = 1;  // of its shortest character
  std::string held_;
};

}  // namespace blindfetch
