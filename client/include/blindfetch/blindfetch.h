// Reads records from a blindfetch server, which cannot learn which. This is the interface for C99,
// and for languages that call C.
//
// libblindfetch has all of it. libblindfetch-core has all but the functions of blindfetch_client,
// and needs no gRPC. Later releases add to this header, and structs may grow at their ends.
#ifndef BLINDFETCH_BLINDFETCH_H
#define BLINDFETCH_BLINDFETCH_H

// NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size,cppcoreguidelines-use-enum-class):
// this is C
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Bytes or UTF-8 text. In results, a zero byte follows, which `size` does not count.
typedef struct blindfetch_bytes {
  const char* data;
  size_t size;
} blindfetch_bytes;

// ---- Errors

// A function that can fail returns one of these, which the caller must free, or else NULL. A key
// that is absent is not a failure. Every function that frees takes NULL too.
typedef struct blindfetch_error {
  int code;             // one of those below
  const char* message;  // one line, which names the cause
} blindfetch_error;

// These are the exit codes of `blindfetch`.
enum {
  BLINDFETCH_ERROR_INPUT = 2,        // a key or an option is wrong
  BLINDFETCH_ERROR_UNAVAILABLE = 3,  // safe to retry
  BLINDFETCH_ERROR_VERIFICATION = 4  // do not retry: that could show the server which key it was
};

void blindfetch_error_free(blindfetch_error* error);

// ---- Options

typedef struct blindfetch_options blindfetch_options;

// Returns the default options, or NULL if there is no memory.
blindfetch_options* blindfetch_options_new(void);
void blindfetch_options_free(blindfetch_options* options);

// Sets an option of `blindfetch get`, named without its dashes, as in ("server",
// "example.org:443"). A flag is "true" or "false". Set "server", "token-file" and "publisher-key"
// once for each value. In place of those last two files, "token" takes the token itself, and
// "publisher-key-pem" the file's text.
blindfetch_error* blindfetch_options_set(blindfetch_options* options, const char* name,
                                         const char* value);

// ---- Requests and results

typedef enum blindfetch_kind {
  BLINDFETCH_KEYS,            // of a table or a list of hashes, an array's indices, or files' names
  BLINDFETCH_PREFIXES,        // of a sorted database
  BLINDFETCH_PASSWORDS,       // in UTF-8, to count in a list of hashes
  BLINDFETCH_PROOFS,          // of a log's leaves, by hash or index
  BLINDFETCH_LIST_FILES,      // takes no keys
  BLINDFETCH_LIST_PARTITIONS  // nor does this
} blindfetch_kind;

// Leave zero what does not apply. The library copies what it needs.
typedef struct blindfetch_request {
  blindfetch_kind kind;
  const blindfetch_bytes* keys;
  size_t key_count;

  // For prefixes, the key after which the page starts.
  blindfetch_bytes after;

  // For proofs: `root`, in hex or base64, and `tree_size`; or `checkpoint` or `sth`, with
  // `log_key`. Those three are the contents of the files that `blindfetch proof` takes.
  blindfetch_bytes root;
  uint64_t tree_size;
  blindfetch_bytes checkpoint;
  blindfetch_bytes sth;
  blindfetch_bytes log_key;
} blindfetch_request;

// The answer for one key. The database and the kind of request decide which members are filled.
typedef struct blindfetch_answer {
  const char* error;  // why the key has no answer, not even "absent"; or NULL
  bool found;

  // Cell c of record r is cells[r * column_count + c]. A record from JSON is one cell, "json".
  const blindfetch_bytes* cells;
  size_t record_count;
  uint64_t too_many;  // a keyword's number of records, if too many to keep; or zero
  blindfetch_bytes
      more_after;  // `after` for a prefix's next page; its data is NULL if there is none

  blindfetch_bytes bytes;  // an array's record, or a file
  uint64_t count;          // a password's

  // A proof, which has been verified. `path` has hashes of 32 bytes end to end, from the leaf up.
  uint64_t leaf_index;
  uint64_t tree_size;
  blindfetch_bytes leaf_hash;
  blindfetch_bytes path;
} blindfetch_answer;

// A file and its size in bytes, or a partition's value and its number of records.
typedef struct blindfetch_entry {
  blindfetch_bytes name;
  uint64_t size;
} blindfetch_entry;

// All that it points to is valid until it is freed.
typedef struct blindfetch_results {
  const blindfetch_answer* answers;  // one for each key, in order
  size_t answer_count;
  const blindfetch_bytes* columns;
  size_t column_count;
  const blindfetch_entry* entries;  // of a list
  size_t entry_count;

  const char* scheme;  // these three are as `--stats` prints them
  uint64_t bytes_up;
  uint64_t bytes_down;

  const char* const* warnings;  // a line for each party that lied or was left out
  size_t warning_count;
} blindfetch_results;

void blindfetch_results_free(blindfetch_results* results);

// ---- A client

// It keeps its connections and the database's description, so a server can tell that its look-ups
// come from one client. It checks the description in each look-up. Several threads may
// use it at once.
typedef struct blindfetch_client blindfetch_client;

// Checks the options and reads their files. It connects when it is first used.
blindfetch_error* blindfetch_client_new(const blindfetch_options* options,
                                        blindfetch_client** client);

// Makes a look-up, and sets `*results`. After an error that is NULL, unless only some keys lack an
// answer; so free it either way.
blindfetch_error* blindfetch_client_ask(blindfetch_client* client,
                                        const blindfetch_request* request,
                                        blindfetch_results** results);

// Does the same for one key.
blindfetch_error* blindfetch_client_get(blindfetch_client* client, const char* key,
                                        blindfetch_results** results);

// Hangs up for good. Calls that other threads have begun soon fail, and it may be freed once they
// have.
void blindfetch_client_close(blindfetch_client* client);
void blindfetch_client_free(blindfetch_client* client);

// ---- A look-up without I/O

// It says which gRPC calls to make, and the caller makes them. It opens no socket or file, starts
// no thread, and never waits. One thread may use it at a time.
typedef struct blindfetch_lookup blindfetch_lookup;

// A server has one call open at a time. Messages are serialized, without gRPC's prefix.
typedef enum blindfetch_step_kind {
  BLINDFETCH_STEP_OPEN,          // start a call of `method`
  BLINDFETCH_STEP_SEND,          // send `message` on it
  BLINDFETCH_STEP_END_REQUESTS,  // close its sending side
  BLINDFETCH_STEP_RECEIVE,       // give its next response or its status, once that comes
  BLINDFETCH_STEP_CLOSE,         // cancel it if it has not ended, and give no more of it
  BLINDFETCH_STEP_WAIT,          // ask again once you have given something, or after `wait_ms`
  BLINDFETCH_STEP_DONE           // call blindfetch_lookup_finish
} blindfetch_step_kind;

typedef struct blindfetch_step {
  blindfetch_step_kind kind;
  size_t server;             // counted from 0, in the order of the options
  const char* method;        // its path, such as "/blindfetch.v1.Pir/Describe"
  bool new_connection;       // whether the call should not use the server's last connection
  blindfetch_bytes message;  // valid until the next step
  int64_t wait_ms;           // or -1 for no limit
} blindfetch_step;

// Starts a look-up. Each "server" is only a name, for messages. Options for connections and files
// are refused: TLS, tokens and time limits are the caller's. With a publisher's key, `serials` are
// those that the last look-up gave, or empty; without them, a server can go back to an older
// version.
blindfetch_error* blindfetch_lookup_new(const blindfetch_options* options,
                                        const blindfetch_request* request, blindfetch_bytes serials,
                                        blindfetch_lookup** lookup);

// Sets `*step` to the next thing to do. A failure of the look-up itself shows only when it
// finishes.
blindfetch_error* blindfetch_lookup_next(blindfetch_lookup* lookup, blindfetch_step* step);

// Each BLINDFETCH_STEP_RECEIVE takes one of these: a response, or gRPC's status and its message,
// which may be NULL. A status other than 0 may also be given unasked, and the call's only further
// step is then to close it. If sending fails, give the status that the call ended with; 14 is for a
// failed connection.
blindfetch_error* blindfetch_lookup_receive(blindfetch_lookup* lookup, size_t server,
                                            blindfetch_bytes response);
blindfetch_error* blindfetch_lookup_end(blindfetch_lookup* lookup, size_t server, int status,
                                        const char* message);

// Decodes, once, and sets `*results` as blindfetch_client_ask does. Nothing that it gives, nor the
// time that it takes, may change what the caller does with a connection: close them before, or keep
// them regardless.
blindfetch_error* blindfetch_lookup_finish(blindfetch_lookup* lookup, blindfetch_results** results);

// Returns the serials to keep for the next look-up. Call it after blindfetch_lookup_finish, even if
// that failed. They are valid until the look-up is freed.
blindfetch_bytes blindfetch_lookup_serials(const blindfetch_lookup* lookup);

void blindfetch_lookup_free(blindfetch_lookup* lookup);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size,cppcoreguidelines-use-enum-class)

#endif
