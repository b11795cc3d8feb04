#include "cli/server/protection_flags.h"

#include <iostream>

#include "cli/common/flags.h"
#include "crypto/key_files.h"
#include "ingest/secret_file.h"
#include "layouts/signing/head.h"

namespace blindfetch {

CLI::Option* ProtectionFlags::add_signing(CLI::App& command) {
  CLI::Option* key = add_path(command, "--sign", key_path,
                              "Sign with this Ed25519 key, so that no server can lie about it")
                         ->type_name("KEY.pem");
  command.add_option("--expires")
      ->description("How long clients take the signature, such as 12h; 30d by default")
      ->type_name("DURATION")
      ->each(
          [this](const std::string& text) { terms.lifetime = parse_duration(text, "--expires"); })
      ->needs(key);
  add_text(command, "--name", terms.name,
           "The name to sign, if it will be served under another than its file has now")
      ->type_name("NAME")
      ->each([](const std::string& name) {
        if (!name.empty() && name.size() <= signing::kMostNameBytes && printable(name) == name &&
            name.find('/') == std::string::npos && !name.ends_with(".bfdb")) {
          return;
        }
        fail(ErrorKind::kInput, "--name must be a file's name, without its folder or extension");
      })
      ->needs(key);
  return key;
}

CLI::Option* ProtectionFlags::add_hiding(CLI::App& command) {
  return add_path(command, "--hide-records", secret_path,
                  "Let a client read only the keys that it asks for; `build` makes the file")
      ->type_name("SECRET_FILE");
}

void ProtectionFlags::apply(BuildOptions& options, bool may_make_secret) const {
  options.secret_paths.insert(options.secret_paths.end(), {key_path, secret_path});
  if (!key_path.empty()) {
    options.signing_key = std::make_shared<const ed25519::SigningKey>(read_signing_key(key_path));
  }
  if (secret_path.empty()) return;
  if (may_make_secret && make_secret_file(secret_path)) {
    std::cerr << "made the secret " << printable(secret_path)
              << "; serving and updating need it, so keep a copy\n";
  }
  options.hiding_secret = read_secret_file(secret_path);
}

}  // namespace blindfetch
