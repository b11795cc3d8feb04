// Formats that are not read. Each is refused by its name, with a command that converts it, since
// its lines would otherwise become keys.
#pragma once

#include <string_view>

namespace blindfetch {

// Throws kInput if these first bytes of a file are those of a known binary format.
void refuse_binary_format(std::string_view start);

// Throws kInput if a zip with a file of this path is a spreadsheet or another office document.
void refuse_office_document(std::string_view path);

// Throws kInput if a text's start, or its extension in lower case, shows markup, an SQL dump or
// another format whose lines are not records.
void refuse_text_format(std::string_view start, std::string_view extension);

}  // namespace blindfetch
