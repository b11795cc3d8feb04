// The OPRF against the test vectors of RFC 9497, appendix A.1.2, and against wrong replies.
#include "crypto/voprf.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace blindfetch::testing {
namespace {

struct OprfVector {
  std::vector<std::string> inputs;
  std::string blinds;
  std::string blinded;
  std::string evaluated;
  std::string proof;
  std::string nonce;
  std::string outputs;
};

Bytes unhex(std::string_view digits) { return from_hex(digits).value_or(Bytes()); }

voprf::Scalar scalar_at(std::string_view digits, size_t index) {
  const Bytes bytes = unhex(digits.substr(64 * index, 64));
  return {bytes.begin(), bytes.end()};
}

voprf::PrivateKey rfc_key() { return {Bytes(32, 0xA3), "test key"}; }

TEST(Voprf, ItGivesTheVectorsOfTheRfc) {
  const voprf::PrivateKey key = rfc_key();
  EXPECT_EQ(to_hex(key.public_key()),
            "c803e2cc6b05fc15064549b5920659ca4a77b2cca6f04f6b357009335476ad4e");
  for (const OprfVector& vector : std::vector<OprfVector>{
           {{"00"},
            "64d37aed22a27f5191de1c1d69fadb899d8862b58eb4220029e036ec4c1f6706",
            "863f330cc1a1259ed5a5998a23acfd37fb4351a793a5b3c090b642ddc439b945",
            "aa8fa048764d5623868679402ff6108d2521884fa138cd7f9c7669a9a014267e",
            "ddef93772692e535d1a53903db24367355cc2cc78de93b3be5a8ffcc6985dd06"
            "6d4346421d17bf5117a2a1ff0fcb2a759f58a539dfbe857a40bce4cf49ec600d",
            "222a5e897cf59db8145db8d16e597e8facb80ae7d4e26d9881aa6f61d645fc0e",
            "b58cfbe118e0cb94d79b5fd6a6dafb98764dff49c14e1770b566e42402da1a7d"
            "a4d8527693914139caee5bd03903af43a491351d23b430948dd50cde10d32b3c"},
           {{"5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a"},
            "64d37aed22a27f5191de1c1d69fadb899d8862b58eb4220029e036ec4c1f6706",
            "cc0b2a350101881d8a4cba4c80241d74fb7dcbfde4a61fde2f91443c2bf9ef0c",
            "60a59a57208d48aca71e9e850d22674b611f752bed48b36f7a91b372bd7ad468",
            "401a0da6264f8cf45bb2f5264bc31e109155600babb3cd4e5af7d181a2c9dc0a"
            "67154fabf031fd936051dec80b0b6ae29c9503493dde7393b722eafdf5a50b02",
            "222a5e897cf59db8145db8d16e597e8facb80ae7d4e26d9881aa6f61d645fc0e",
            "8a9a2f3c7f085b65933594309041fc1898d42d0858e59f90814ae90571a6df60"
            "356f4610bf816f27afdd84f47719e480906d27ecd994985890e5f539e7ea74b6"},
           {{"00", "5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a"},
            "64d37aed22a27f5191de1c1d69fadb899d8862b58eb4220029e036ec4c1f6706"
            "222a5e897cf59db8145db8d16e597e8facb80ae7d4e26d9881aa6f61d645fc0e",
            "863f330cc1a1259ed5a5998a23acfd37fb4351a793a5b3c090b642ddc439b945"
            "90a0145ea9da29254c3a56be4fe185465ebb3bf2a1801f7124bbbadac751e654",
            "aa8fa048764d5623868679402ff6108d2521884fa138cd7f9c7669a9a014267e"
            "cc5ac221950a49ceaa73c8db41b82c20372a4c8d63e5dded2db920b7eee36a2a",
            "cc203910175d786927eeb44ea847328047892ddf8590e723c37205cb74600b0a"
            "5ab5337c8eb4ceae0494c2cf89529dcf94572ed267473d567aeed6ab873dee08",
            "419c4f4f5052c53c45f3da494d2b67b220d02118e0857cdbcf037f9ea84bbe0c",
            "b58cfbe118e0cb94d79b5fd6a6dafb98764dff49c14e1770b566e42402da1a7d"
            "a4d8527693914139caee5bd03903af43a491351d23b430948dd50cde10d32b3c"
            "8a9a2f3c7f085b65933594309041fc1898d42d0858e59f90814ae90571a6df60"
            "356f4610bf816f27afdd84f47719e480906d27ecd994985890e5f539e7ea74b6"}}) {
    voprf::Request request;
    std::string direct;
    for (size_t i = 0; i < vector.inputs.size(); ++i) {
      request.add(unhex(vector.inputs[i]), scalar_at(vector.blinds, i));
      direct += to_hex(key.evaluate(unhex(vector.inputs[i])));
    }
    EXPECT_EQ(direct, vector.outputs);
    EXPECT_EQ(to_hex(request.blinded()), vector.blinded);
    const voprf::Evaluation reply =
        key.blind_evaluate(request.blinded(), scalar_at(vector.nonce, 0))
            .value_or(voprf::Evaluation());
    EXPECT_EQ(to_hex(reply.elements), vector.evaluated);
    EXPECT_EQ(to_hex(reply.proof), vector.proof);
    std::string finalized;
    for (const voprf::Output& output :
         request.finalize(key.public_key(), unhex(vector.evaluated), unhex(vector.proof))
             .value_or(std::vector<voprf::Output>())) {
      finalized += to_hex(output);
    }
    EXPECT_EQ(finalized, vector.outputs);
  }
}

TEST(Voprf, EveryRequestAndProofIsFresh) {
  voprf::Request request;
  for (int i = 0; i < 2; ++i) request.add(Bytes{1});
  EXPECT_NE(to_hex(request.blinded()).substr(0, 64), to_hex(request.blinded()).substr(64));
  const auto proof = [&] {
    return rfc_key().blind_evaluate(request.blinded()).value_or(voprf::Evaluation()).proof;
  };
  EXPECT_NE(proof(), proof());
}

TEST(Voprf, NoBitOfAReplyCanChange) {
  const voprf::PrivateKey key = rfc_key();
  voprf::Request request;
  request.add(Bytes{1});
  request.add(Bytes{2});
  voprf::Evaluation reply = key.blind_evaluate(request.blinded()).value_or(voprf::Evaluation());
  Bytes public_key(key.public_key().begin(), key.public_key().end());
  const auto is_taken = [&] {
    return request.finalize(public_key, reply.elements, reply.proof).has_value();
  };
  for (Bytes* part : {&public_key, &reply.elements, &reply.proof}) {
    for (size_t bit = 0; bit < 8 * part->size(); ++bit) {
      (*part)[bit / 8] ^= static_cast<uint8_t>(1U << (bit % 8));
      EXPECT_FALSE(is_taken()) << bit;
      (*part)[bit / 8] ^= static_cast<uint8_t>(1U << (bit % 8));
    }
    const Bytes honest = *part;
    for (const size_t size : {size_t{0}, honest.size() - 1, honest.size(), honest.size() + 32}) {
      *part = size == honest.size() ? Bytes(size) : honest;
      part->resize(size);
      EXPECT_FALSE(is_taken()) << size;
    }
    *part = honest;
  }
  EXPECT_TRUE(is_taken());
  std::ranges::rotate(reply.elements, reply.elements.begin() + 32);
  EXPECT_FALSE(is_taken());
  reply = voprf::PrivateKey(Bytes(32, 1), "").blind_evaluate(request.blinded()).value_or(reply);
  EXPECT_FALSE(is_taken());
}

TEST(Voprf, AServerRefusesWhatIsNoElement) {
  const voprf::PrivateKey key = rfc_key();
  Bytes top_bit(key.public_key().begin(), key.public_key().end());
  EXPECT_TRUE(key.blind_evaluate(top_bit));
  top_bit.back() |= 0x80U;
  for (const Bytes& blinded : {Bytes(), Bytes(31, 2), Bytes(32), Bytes(32, 1), top_bit}) {
    EXPECT_FALSE(key.blind_evaluate(blinded)) << to_hex(blinded);
  }
}

}  // namespace
}  // namespace blindfetch::testing
