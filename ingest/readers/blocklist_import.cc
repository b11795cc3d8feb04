#include "ingest/readers/blocklist_import.h"

#include <arpa/inet.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "ingest/readers/columns.h"
#include "ingest/readers/comments.h"

namespace blindfetch {
namespace {

bool is_ip_address(std::string_view word) {
  const std::string address(word.substr(0, word.find('%')));  // as in fe80::1%lo0
  in6_addr parsed{};
  return inet_pton(AF_INET, address.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, address.c_str(), &parsed) == 1;
}

// Some lists write 0 for 0.0.0.0.
bool is_hosts_address(std::string_view word) { return word == "0" || is_ip_address(word); }

bool is_host_name(std::string_view word) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<uint8_t>(c) >= 0x80;
  };
  return std::ranges::any_of(word, is_letter) && std::ranges::all_of(word, [&](char c) {
           return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
         });
}

bool is_dotted_name(std::string_view word) {
  return is_host_name(word) && !word.starts_with('.') && word.find('.') < word.size() - 1;
}

// The names that a system gives itself, with which most hosts files start.
bool is_local_name(std::string_view word) {
  const std::string name = ascii_lower(word);
  return name.find('.') == std::string::npos || is_ip_address(name) ||
         name.starts_with("localhost.local") ||
         (name.starts_with("localhost") && name.find(".localdomain") != std::string::npos);
}

// Those before any comment.
std::vector<std::string_view> hosts_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim_ascii(line.substr(0, line.find('#'))); !line.empty();) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
    line = trim_ascii(line.substr(words.back().size()));
  }
  return words;
}

bool is_hosts_entry(std::span<const std::string_view> words) {
  return words.size() > 1 && is_hosts_address(words[0]) &&
         std::ranges::all_of(words.subspan(1),
                             [](auto word) { return is_host_name(word) || is_ip_address(word); });
}

// A rule may start with ##, but a comment in the style of a hosts file has a space or no more.
bool is_adblock_comment(std::string_view line) {
  const std::string_view after_marks =
      line.substr(std::min(line.find_first_not_of('#'), line.size()));
  return line.starts_with('!') || (line.starts_with('[') && line.ends_with(']')) ||
         (line.starts_with('#') && (after_marks.empty() || after_marks.starts_with(' ')));
}

// Returns the domain of a rule that blocks all of one, as ||ads.example^ does, or else nothing.
std::string_view blocked_domain(std::string_view rule) {
  const size_t caret = rule.find('^');
  if (!rule.starts_with("||") || caret == std::string_view::npos) return {};
  const std::string_view domain = rule.substr(2, caret - 2);
  std::string_view rest = rule.substr(caret + 1);
  if (rest.starts_with('|')) rest.remove_prefix(1);
  const auto is_broad = [](const std::string& name) {
    return name == "important" || name == "all";
  };
  const bool blocks_all =
      rest.empty() ||
      (rest.starts_with('$') && std::ranges::all_of(split_names(rest.substr(1)), is_broad));
  return blocks_all && is_dotted_name(domain) ? domain : std::string_view();
}

void start_domains(const TableSource& source, const RecordSink& sink) {
  if (source.key && ascii_lower(trim_ascii(*source.key)) != kDomainColumn) {
    fail(ErrorKind::kInput, "there is no column ", quote(*source.key),
         "; a hosts file or an adblock list has only ", quote(kDomainColumn));
  }
  if (sink.imply_key_format) sink.imply_key_format(kDomainColumn);
  start_list(std::string(kDomainColumn), source, sink);
}

void add_host_names(std::span<const std::string_view> names, uint64_t line, const RecordSink& sink,
                    LineTally& left_out) {
  std::set<std::string> seen;
  for (const std::string_view name : names) {
    if (is_local_name(name)) {
      left_out.add(name, line);
    } else if (names.size() == 1 || seen.insert(ascii_lower(name)).second) {
      sink.add(name, std::array{std::string(name)}, line);
    }
  }
}

}  // namespace

std::string_view blocklist_format(std::string_view start) {
  if (ascii_lower(trim_ascii(start).substr(0, 8)) == "[adblock") return "adblock";
  bool has_adblock_comment = false;
  for (size_t rules = 0; !start.empty();) {
    const size_t end = std::min(start.find_first_of("\r\n"), start.size());
    const std::string_view line = trim_ascii(start.substr(0, end));
    start.remove_prefix(std::min(end + 1, start.size()));
    if (rules == 0 && line.starts_with("! ")) has_adblock_comment = true;
    if (line.empty() || line.starts_with('#') || is_adblock_comment(line)) continue;
    // Under its title, a list may start with rules of any kind.
    if ((line.starts_with("||") || line.starts_with("@@||")) &&
        line.find('^') != std::string_view::npos) {
      return "adblock";
    }
    if (const auto words = hosts_words(line); rules == 0 && is_hosts_entry(words)) {
      const bool is_local = words[0] == "0.0.0.0" || words[0].starts_with("127.") ||
                            words[0] == "::1" || words[0] == "::";
      if (is_local || is_dotted_name(words[1])) return has_adblock_comment ? "adblock" : "hosts";
    }
    if (++rules >= 20 && !has_adblock_comment) break;
  }
  return "";
}

void import_hosts(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  start_domains(source, sink);
  LineTally left_out;
  while (lines.next_filled()) {
    const std::vector<std::string_view> words = hosts_words(lines.line());
    if (words.empty()) continue;
    const bool has_address = words.size() > 1 && is_hosts_address(words[0]);
    if (!has_address && (words.size() > 1 || !is_dotted_name(words[0]))) {
      fail_at_line(lines.number(), quote(lines.line()),
                   " is not an address and its names, as in a hosts file; mend it, or if the file "
                   "is something else, give --format");
    }
    add_host_names(std::span(words).subspan(has_address ? 1 : 0), lines.number(), sink, left_out);
  }
  left_out.note(lines.input(), "local names, which are left out");
}

void import_adblock(LineReader& lines, const TableSource& source, const RecordSink& sink) {
  start_domains(source, sink);
  LineTally left_out;
  while (lines.next_filled()) {
    const std::string_view rule = trim_ascii(lines.line());
    if (is_adblock_comment(rule)) continue;
    if (const std::string_view domain = blocked_domain(rule); !domain.empty()) {
      add_host_names({&domain, 1}, lines.number(), sink, left_out);
    } else if (const auto words = hosts_words(rule); is_hosts_entry(words)) {
      add_host_names(std::span(words).subspan(1), lines.number(), sink, left_out);
    } else {
      left_out.add(rule, lines.number());
    }
  }
  left_out.note(lines.input(), "rules that do not block a whole domain, which are left out");
}

}  // namespace blindfetch
