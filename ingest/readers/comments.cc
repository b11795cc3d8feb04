#include "ingest/readers/comments.h"

#include <algorithm>

#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch {

void LineTally::add(std::string_view text, uint64_t line) {
  if (count_++ == 0) first_ = concat(quote(text), " on line ", line);
}

void LineTally::note(const InputStream& input, std::string_view what) const {
  if (count_ > 0) input.note(concat(what, ": ", count_, ", such as ", first_));
}

bool looks_like_comment(std::string_view line) {
  return line == "#" || line.starts_with("# ") || line.starts_with("##");
}

std::string_view without_comment_mark(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of("# "), line.size()));
}

std::string_view without_trailing_comment(std::string_view line) {
  const size_t mark = std::min(line.find(" #"), line.find("\t#"));
  return mark == std::string_view::npos ? line : trim_ascii(line.substr(0, mark));
}

bool excludes_hash_mark(const TableSource& source) {
  if (source.has_ranges) return true;
  const std::string& name = source.key_format;
  return !name.empty() && name != "text" && name != "exact" && name != "caseless";
}

void CommentFilter::skip(std::string_view line, uint64_t number) {
  skipped_.add(line, number);
  last_comment_ = number;
}

bool CommentFilter::decide(bool is_comment, std::string_view line, uint64_t number) {
  if (is_comment) {
    skip(line, number);
  } else if (line.starts_with("# ")) {
    kept_.add(line, number);
  }
  return is_comment;
}

bool CommentFilter::skips_key(std::string_view line, uint64_t number) {
  return source_.has_comments && trim_ascii(line).starts_with('#') &&
         decide(excludes_hash_mark(source_), line, number);
}

bool CommentFilter::could_be_key(const std::string& cell) const {
  if (source_.has_ranges) return cell.find_first_of("0123456789:") != std::string::npos;
  const KeyFormat* format = find_key_format(source_.key_format);
  return format == nullptr || format->fault(cell).empty();
}

bool CommentFilter::skips_row(std::string_view line, uint64_t number,
                              std::span<const std::string> cells, const KeyColumns& key) {
  const bool is_strict = excludes_hash_mark(source_);
  if (cells.empty() || (is_strict && std::ranges::count(key.indexes, 0U) > 0)) {
    return decide(true, line, number);
  }
  if (!looks_like_comment(line)) return false;
  // A sentence in a block of comments may have just as many commas as a record, and a spreadsheet
  // pads a comment with them.
  const bool is_in_block = last_comment_ != 0 && last_comment_ + 1 == number;
  const bool is_padded =
      cells.size() > 1 && std::ranges::all_of(cells.subspan(1), &std::string::empty);
  return decide(is_in_block || is_padded || (is_strict && !could_be_key(cells[key.indexes[0]])),
                line, number);
}

void CommentFilter::note(const InputStream& input) const {
  skipped_.note(input, "comments, which are left out");
  kept_.note(input, "lines that start with # and could be records, which are kept");
}

}  // namespace blindfetch
