// Long data under AES-SIV, in chunks so that any part can be read alone. A chunk's index and the
// whole length are its associated data, so none can be moved or dropped.
#pragma once

#include "base/byte_source.h"
#include "crypto/secret_random.h"

namespace blindfetch {

// These return a source that encrypts or decrypts another as it is read, which several threads may
// do. The second and its reads throw kVerification, naming `file_name`, for what is not sealed so.
ByteSource seal_source(ByteSource plain, Secret<uint8_t> key);
ByteSource open_source(ByteSource sealed, Secret<uint8_t> key, const std::string& file_name);

}  // namespace blindfetch
