// Prints the records of a key. Usage: lookup HOST:PORT KEY
#include <blindfetch/client.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const blindfetch::Result result = blindfetch::get(argv[2], {.servers = {argv[1]}});
  for (const auto& record : result.records) {
    for (const auto& [column, cell] : record) std::cout << column << ": " << cell << '\n';
  }
  return result.found ? 0 : 1;
}
