// The words of a text, for tables of keywords and the stream filter.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace blindfetch {

// In a script without spaces, a dictionary cuts a run into words, and a reader's word may be up to
// this many of the dictionary's.
inline constexpr size_t kMostJoinedWords = 3;

// The text's one run of letters, marks and digits, as `caseless` spells it. Nothing if it has none
// or several, or is not UTF-8.
std::optional<std::string> only_word(std::string_view text);

// All that the UTF-8 texts are found by, each once: every such run, and within a run of a script
// without spaces, each few adjacent words, each ideograph and pair of them, and each stretch
// in one script.
std::vector<std::string> words_of(std::span<const std::string> texts);

// Whether a run has more words than `words_of` joins, so that a text may hold it and not be found.
bool is_phrase(std::string_view run);

}  // namespace blindfetch
