#include "layouts/keys/words.h"

#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utext.h>
#include <utf8proc.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch {
namespace {

bool is_in_words(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

template <class Visit>
void for_each_run(std::string_view text, Visit visit) {
  std::string_view run;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (is_in_words(code)) {
      run = {run.empty() ? bytes.begin() : run.begin(), bytes.end()};
    } else if (!run.empty()) {
      visit(std::exchange(run, {}));
    }
  });
  if (!run.empty()) visit(run);
}

std::vector<std::string_view> runs_of(std::string_view text) {
  std::vector<std::string_view> runs;
  for_each_run(text, [&](std::string_view run) { runs.push_back(run); });
  return runs;
}

std::string folded(std::string_view word) {
  static const KeyFormat& caseless = *find_key_format("caseless");
  return caseless.normalize(word).value_or(std::string(word));
}

// Chinese, Japanese, Thai, Lao, Khmer and Burmese, among others.
bool lacks_spaces(std::string_view run) {
  bool found = false;
  if (is_ascii(run)) return found;
  for_each_character(run, [&](char32_t code, std::string_view /*bytes*/) {
    const int32_t kind = u_getIntPropertyValue(static_cast<UChar32>(code), UCHAR_LINE_BREAK);
    found = found || kind == U_LB_IDEOGRAPHIC || kind == U_LB_COMPLEX_CONTEXT;
  });
  return found;
}

// The offsets between its words, with both ends.
std::vector<size_t> word_breaks(std::string_view run) {
  UErrorCode status = U_ZERO_ERROR;
  static thread_local const std::unique_ptr<UBreakIterator, void (*)(UBreakIterator*)> kBreaks(
      ubrk_open(UBRK_WORD, "", nullptr, 0, &status), ubrk_close);
  const std::unique_ptr<UText, UText* (*)(UText*)> text(
      utext_openUTF8(nullptr, run.data(), std::ssize(run), &status), utext_close);
  if (kBreaks) ubrk_setUText(kBreaks.get(), text.get(), &status);
  if (!kBreaks || status > U_ZERO_ERROR) {
    fail(ErrorKind::kUnavailable, "ICU cannot find words: ", u_errorName(status));
  }
  std::vector<size_t> breaks;
  for (int32_t at = ubrk_first(kBreaks.get()); at != UBRK_DONE; at = ubrk_next(kBreaks.get())) {
    breaks.push_back(static_cast<size_t>(at));
  }
  return breaks;
}

using WordVisitor = std::function<void(std::string word)>;

void visit_parts(std::string_view run, const WordVisitor& visit) {
  const std::vector<size_t> breaks = word_breaks(run);
  for (size_t first = 0; first < breaks.size(); ++first) {
    for (size_t last = first + 1; last < breaks.size() && last - first <= kMostJoinedWords;
         ++last) {
      visit(folded(run.substr(breaks[first], breaks[last] - breaks[first])));
    }
  }
  // Most Chinese words are one or two ideographs, and the dictionary may cut elsewhere. It also
  // joins some names across scripts.
  std::string_view previous;
  std::string_view stretch = run.substr(0, 0);
  UScriptCode script = USCRIPT_COMMON;
  for_each_character(run, [&](char32_t code, std::string_view bytes) {
    UErrorCode status = U_ZERO_ERROR;
    const UScriptCode own = uscript_getScript(static_cast<UChar32>(code), &status);
    if (own == USCRIPT_HAN) visit(folded(bytes));
    if (own == USCRIPT_HAN && !previous.empty()) visit(folded({previous.begin(), bytes.end()}));
    previous = own == USCRIPT_HAN ? bytes : "";
    if (own != USCRIPT_COMMON && own != USCRIPT_INHERITED && std::exchange(script, own) != own &&
        !stretch.empty()) {
      visit(folded(std::exchange(stretch, bytes)));
    }
    stretch = {stretch.begin(), bytes.end()};
  });
  visit(folded(stretch));
}

void for_each_word(std::span<const std::string> texts, const WordVisitor& visit) {
  for (const std::string& text : texts) {
    for_each_run(text, [&](std::string_view run) {
      std::string word = folded(run);
      if (lacks_spaces(word)) visit_parts(word, visit);
      visit(std::move(word));
    });
  }
}

}  // namespace

std::optional<std::string> only_word(std::string_view text) {
  const std::vector<std::string_view> runs = runs_of(text);
  if (runs.size() != 1 || !is_utf8(text)) return std::nullopt;
  return folded(runs[0]);
}

std::vector<std::string> search_terms(std::string_view text) {
  std::vector<std::string> terms;
  if (!is_utf8(text)) return terms;
  for (const std::string_view run : runs_of(text)) terms.push_back(folded(run));
  std::ranges::sort(terms, {}, [](const std::string& term) {
    return std::pair(~term.size(), std::string_view(term));
  });
  terms.erase(std::ranges::unique(terms).begin(), terms.end());
  return terms;
}

std::vector<std::string> words_of(std::span<const std::string> texts) {
  std::vector<std::string> words;
  for_each_word(texts, [&](std::string word) { words.push_back(std::move(word)); });
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

bool has_words(std::span<const std::string> texts, std::span<const std::string> wanted) {
  std::set<std::string_view> missing(wanted.begin(), wanted.end());
  for_each_word(texts, [&](const std::string& word) { missing.erase(word); });
  return missing.empty();
}

bool is_phrase(std::string_view run) {
  return lacks_spaces(run) && word_breaks(run).size() > kMostJoinedWords + 1;
}

}  // namespace blindfetch
