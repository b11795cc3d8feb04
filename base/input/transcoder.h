// Text in another encoding, as UTF-8.
#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace blindfetch {

class Transcoder {
 public:
  // What stands for bytes that the encoding does not have. No UTF-8 text has it.
  static constexpr char kInvalid = '\xFF';

  // Any name that iconv knows.
  explicit Transcoder(const std::string& encoding);

  // A character may be cut between pieces, but not by the last.
  std::string convert(std::string_view piece, bool is_last);

 private:
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr,
                                                                               iconv_close};
  size_t unit_bytes_ = 1;  // of its shortest character
  std::string held_;
};

}  // namespace blindfetch
