#include "layouts/table/grouper.h"

#include <utility>

#include "base/spool_reader.h"
#include "base/text.h"

namespace blindfetch::table {
namespace {

std::string name_key(const BuildOptions& options, std::string_view key) {
  return options.key_format == kRangeFormat ? "the range" : "the key " + quote(key);
}

}  // namespace

void Grouped::add(uint64_t hash, ByteView its_records) {
  groups.append(bytes_of(std::array{Group{hash, its_records.size()}}));
  records.append(its_records);
  longest = std::max<uint64_t>(longest, its_records.size());
}

void Grouped::for_each(const std::function<void(const Group&, ByteView)>& visit) const {
  SpoolReader record_reader(records);
  for (SpoolReader reader(groups); reader.remaining() > 0;) {
    const auto group = load_le<Group>(reader.take(sizeof(Group)).data());
    visit(group, record_reader.take(group.bytes));
  }
}

void refuse_repeat(const BuildOptions& options, std::string_view key, uint64_t line,
                   uint64_t first_line) {
  fail(ErrorKind::kInput, options.name_line(line), " repeats ", name_key(options, key), " of ",
       options.name_line(first_line), "; remove one, or choose --on-duplicate all, first or last");
}

void refuse_size(const BuildOptions& options, std::string_view key, uint64_t line, uint64_t bytes) {
  const std::string what = options.key_format == kWordFormat
                               ? "the record on " + options.name_line(line)
                               : concat(name_key(options, key), " (", options.name_line(line), ')');
  fail(ErrorKind::kInput, what, " has at least ", format_size(bytes), ", past --max-value ",
       format_size(options.max_value),
       "; every look-up costs as much as the largest, so trim it or raise the limit");
}

void Grouper::add(const Entry& entry) {
  if (!open_ || entry.hash != group_.hash || entry.key != key_) {
    close();
    open_ = true;
    group_ = {entry.hash, 0};
    key_ = entry.key;
    first_line_ = entry.line;
    had_earlier_.reset();
    held_.clear();
    held_count_ = 0;
  }
  const Layer layer = layer_of(entry.line);
  if (layer != layer_of(first_line_)) {
    if (!had_earlier_) had_earlier_ = !entry.value.empty();
  } else if (layer == Layer::kInput) {
    add_new(entry);
  } else if (!entry.value.empty() && (layer != Layer::kRemoval || held_count_ == 0)) {
    keep(entry.value);
  }
}

void Grouper::close() {
  if (!std::exchange(open_, false)) return;
  const Layer layer = layer_of(first_line_);
  if (layer == Layer::kInput) {
    keep(latest_);
    check_size();
  }
  if (layer == Layer::kChange) counts.add(had_earlier_.value_or(false), held_count_ > 0);
  if (held_count_ == 0) return;
  grouped.add(group_.hash, held_);
  grouped.record_count += held_count_;
}

void Grouper::add_new(const Entry& entry) {
  if (entry.line != first_line_) {
    if (options_.on_duplicate == OnDuplicate::kFirst) return;
    if (options_.on_duplicate == OnDuplicate::kError)
      refuse_repeat(options_, key_, entry.line, first_line_);
    if (options_.on_duplicate == OnDuplicate::kAll) keep(latest_);
  }
  latest_.assign(entry.value.begin(), entry.value.end());
}

void Grouper::check_size() {
  if (group_.bytes <= options_.max_value && held_count_ <= most_records_) return;
  if (options_.key_format == kWordFormat) {
    if (++unfiled_.words <= 10) unfiled_.some_words.push_back(key_);
    held_.clear();
    stored_.append_marker(held_, key_, std::exchange(held_count_, 1));
    return;
  }
  if (group_.bytes > options_.max_value) refuse_size(options_, key_, first_line_, group_.bytes);
  fail(ErrorKind::kInput, name_key(options_, key_), " (", options_.name_line(first_line_), ") has ",
       held_count_, " records, and with these columns a client takes at most ", most_records_,
       "; shorten the columns' names, or trim it");
}

void Grouper::keep(ByteView record) {
  if (kept_) kept_(key_, record);
  group_.bytes += record.size();
  ++held_count_;
  if (group_.bytes <= options_.max_value || layer_of(first_line_) != Layer::kInput)
    append(held_, record);
}

}  // namespace blindfetch::table
