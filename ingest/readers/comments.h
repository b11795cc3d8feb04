// Tells comments from records that start with #, such as hashtags and passwords.
#pragma once

#include "ingest/readers/columns.h"

namespace blindfetch {

// Counts the lines of some kind, for one notice.
class LineTally {
 public:
  void add(std::string_view text, uint64_t line);
  // Writes `what`, the count and the first of them, unless there were none.
  void note(const InputStream& input, std::string_view what) const;

 private:
  uint64_t count_ = 0;
  std::string first_;
};

// Returns whether a line is written as comments are: # alone, or before a space or another #.
bool looks_like_comment(std::string_view line);

// Returns a commented header without the # and spaces at its start.
std::string_view without_comment_mark(std::string_view line);

// Returns the line without a comment at its end, which starts at a # after white space.
std::string_view without_trailing_comment(std::string_view line);

// Returns whether the source's keys are of a kind, such as phone numbers, that never starts with #.
bool excludes_hash_mark(const TableSource& source);

// Decides on each line of one file that starts with #, and reports what it did.
class CommentFilter {
 public:
  // `source` must outlive the filter.
  explicit CommentFilter(const TableSource& source) : source_(source) {}

  // Counts a line that the caller knows to be a comment.
  void skip(std::string_view line, uint64_t number);

  // Returns whether a line of a list is a comment.
  bool skips_key(std::string_view line, uint64_t number);

  // Returns whether a line of a table, which starts with #, is a comment. `cells` are those that it
  // would have as a record, or none if it is not a well-formed one.
  bool skips_row(std::string_view line, uint64_t number, std::span<const std::string> cells,
                 const KeyColumns& key);

  // Writes notices of the comments, and of the records that look like comments.
  void note(const InputStream& input) const;

 private:
  bool decide(bool is_comment, std::string_view line, uint64_t number);
  bool could_be_key(const std::string& cell) const;

  const TableSource& source_;
  uint64_t last_comment_ = 0;
  LineTally skipped_;
  LineTally kept_;
};

}  // namespace blindfetch
