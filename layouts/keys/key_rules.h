// How one database reads a key: by its format, in its parts, and from its country.
#pragma once

#include "layouts/keys/key_format.h"
#include "proto/manifest.h"

namespace blindfetch {

// A key's normal form, or why it has none.
struct NormalKey {
  std::string key;  // empty where there is a fault
  std::string fault;
};

// The normal form of a key of several parts is theirs, with tabs between.
class KeyRules {
 public:
  // Throws kInput if this build does not know the format.
  KeyRules(std::string_view format, const v1::TableLayout& schema);

  // Takes the country of a user who asks, in place of the database's. It has no effect on keys that
  // are not phone numbers. Throws kInput if it cannot be used.
  void set_country(std::string_view country);

  const KeyFormat& format() const { return *format_; }

  // Reads a record's key from the text of each part.
  // In a prefix, the last is only the start of a part.
  NormalKey of_parts(std::span<const std::string> parts, bool is_prefix = false) const;

  // Reads a key as a user types it, with tabs between its parts, or commas and quotes as in CSV. A
  // prefix may have fewer parts.
  NormalKey of_text(std::string_view text, bool is_prefix = false) const;

  // Returns text from which `of_text` reads this normal form.
  std::string text_of(std::string_view normal) const;

 private:
  NormalKey of_part(std::string_view part) const;
  NormalKey of_start(std::string_view start) const;

  const KeyFormat* format_;
  std::vector<std::string> part_names_;
  std::string country_;
  std::string country_fault_;  // why the database's own cannot be used
  bool has_national_numbers_;
  bool has_unmarked_numbers_;
};

}  // namespace blindfetch
