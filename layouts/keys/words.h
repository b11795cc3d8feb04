// The words of a text, for tables of keywords and the stream filter.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace blindfetch {

// A run is an unbroken sequence of letters, marks and digits. In a script without spaces, a
// dictionary cuts a run into words, and a search may join up to this many of them.
inline constexpr size_t kMostJoinedWords = 3;

// Returns the text's one run, as the `caseless` key format spells it. Returns nothing if the text
// has no run or several, or is not UTF-8.
std::optional<std::string> only_word(std::string_view text);

// Returns the runs of a search, as `only_word` spells them, each once and the longest first. There
// are none if it is not UTF-8.
std::vector<std::string> search_terms(std::string_view text);

// Returns the words by which the UTF-8 texts can be found, sorted and each once. They are every
// run, and within a run of a script without spaces, each few adjacent words, each ideograph and
// pair of them, and each stretch in one script.
std::vector<std::string> words_of(std::span<const std::string> texts);

// Returns whether `words_of` would give all the wanted words. It does not hold the others.
bool has_words(std::span<const std::string> texts, std::span<const std::string> wanted);

// Returns whether a run has more words than `words_of` joins, so that a text may hold it and not be
// found.
bool is_phrase(std::string_view run);

}  // namespace blindfetch
