// Searching a table of keywords for the records that have all of some words.
//
// The number of look-ups must not show the number of words. Where the records hold their text, one
// word is looked up, and its records are read for the others. Elsewhere every search takes the same
// number of look-ups, and their records are intersected.
#include <algorithm>
#include <set>

#include "base/text.h"
#include "layouts/keys/words.h"
#include "layouts/table/reader.h"
#include "layouts/table/slot_reader.h"

namespace blindfetch::table {
namespace {

class Search final : public Layout {
 public:
  explicit Search(const v1::Manifest& manifest)
      : slots_(manifest),
        lookups_(lookups_per_key(manifest)),
        column_(manifest.table(), manifest.table().key_column()),
        holds_text_(lookups_ == 1 && column_.is_there()) {}

  void set_catalog(Bytes&& catalog) override { slots_.set_catalog(catalog); }

  uint64_t locate(std::string_view key) const override { return locate_part(key, 0); }

  uint64_t locate_part(std::string_view key, size_t part) const override {
    return slots_.locate(term_of(key, part));
  }

  Digest oprf_input(std::string_view key, size_t part) const override {
    return hiding::input_of(bytes_of(term_of(key, part)));
  }

  void set_outputs(const std::shared_ptr<const hiding::Outputs>& outputs) override {
    slots_.set_outputs(outputs);
  }

  std::string key_fault(std::string_view key) const override {
    const size_t count = search_terms(key).size();
    if (count == 0) return find_key_format(kWordFormat)->fault(key);
    if (holds_text_ || count <= lookups_) return "";
    return concat(quote(key), " is ", count, " words, and this database is searched for at most ",
                  lookups_);
  }

  void check_slots(uint64_t /*first_slot*/, const ByteSource& contents) const override {
    slots_.check_slots(contents);
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    return resolve_parts(key, {&contents, 1});
  }

  Answer resolve_parts(std::string_view key, std::span<const ByteSource> contents) const override {
    const std::vector<std::string> terms = search_terms(key);
    uint64_t too_many = 0;
    std::optional<std::set<std::string, std::less<>>> common;  // the records' numbers
    Answer answer;
    for (size_t part = 0; part < std::min(terms.size(), contents.size()); ++part) {
      std::set<std::string, std::less<>> numbers;
      std::vector<Record> records;
      uint64_t marked = 0;
      slots_.for_each_record_of(terms[part], contents[part], [&](StoredCells cells) {
        marked = std::max(marked, slots_.stored().marked_count(cells));
        if (marked > 0 || (common && !common->contains(cells[1]))) return;
        if (lookups_ > 1) numbers.emplace(cells[1]);
        records.push_back(slots_.stored().own_cells(cells));
      });
      too_many = std::max(too_many, marked);
      if (marked > 0) continue;
      common = std::move(numbers);
      answer.records = std::move(records);
    }
    if (holds_text_ && terms.size() > 1) {
      std::erase_if(answer.records, [&](const Record& record) {
        return !has_words(column_.texts(record), std::span(terms).subspan(1));
      });
    }
    // With a word whose records are not kept, only an empty result is certain.
    if (too_many > 0 && !(common && answer.records.empty()))
      return {.found = true, .too_many = too_many};
    answer.found = !answer.records.empty();
    if (const auto phrase = std::ranges::find_if(terms, is_phrase);
        !answer.found && phrase != terms.end()) {
      answer.unfit = concat(quote(*phrase), " is more than ", kMostJoinedWords,
                            " words, and may lie within a longer text; ask for fewer");
    }
    return answer;
  }

 private:
  // The longest word comes first, and is likely to be the rarest.
  static std::string term_of(std::string_view key, size_t part) {
    const std::vector<std::string> terms = search_terms(key);
    return terms.empty() ? "" : terms[part % terms.size()];
  }

  SlotReader slots_;
  size_t lookups_;
  Column column_;
  bool holds_text_;
};

}  // namespace

std::unique_ptr<Layout> open_search(const v1::Manifest& manifest) {
  return std::make_unique<Search>(manifest);
}

}  // namespace blindfetch::table
