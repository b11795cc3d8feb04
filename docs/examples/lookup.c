// Prints the records of a key. Usage: lookup-c HOST:PORT KEY
#include <blindfetch/blindfetch.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  blindfetch_options* options = blindfetch_options_new();
  blindfetch_client* client = NULL;
  blindfetch_results* results = NULL;
  blindfetch_error* error = blindfetch_options_set(options, "server", argv[1]);
  if (!error) error = blindfetch_client_new(options, &client);
  if (!error) error = blindfetch_client_get(client, argv[2], &results);

  int code = 0;
  if (error) {
    (void)fputs(error->message, stderr);
    code = error->code;
  } else {
    const blindfetch_answer* answer = &results->answers[0];
    for (size_t i = 0; i < answer->record_count * results->column_count; ++i) {
      printf("%s: %s\n", results->columns[i % results->column_count].data, answer->cells[i].data);
    }
    if (!answer->found) code = 1;
  }
  blindfetch_error_free(error);
  blindfetch_results_free(results);
  blindfetch_client_free(client);
  blindfetch_options_free(options);
  return code;
}
