// The fields obey their laws, and are the ones that the protocol names.
#include "crypto/field.h"

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

using Element = Field::Element;

TEST(Field, ProductsAreThePublishedOnes) {
  EXPECT_EQ(Field::named("gf256")->multiply(0x57, 0x83), 0xC1);  // FIPS 197, section 4.2
  EXPECT_EQ(Field::named("gf65536")->multiply(0x57, 0x83), 0xC1);
  EXPECT_EQ(Field::named("gf65536")->multiply(0x100, 0x100), 0x120);
  EXPECT_EQ(Field::named("prime")->multiply(1U << 15U, 1U << 15U), 35);
}

TEST(Field, EveryElementButZeroHasAnInverse) {
  for (const Field& field : Field::all()) {
    for (Element a = 1; a < (field.element_bytes() == 1 ? 256U : 65536U); ++a) {
      ASSERT_EQ(field.multiply(a, field.inverse(a)), 1) << field.name() << ' ' << a;
    }
  }
}

TEST(Field, VectorsAreMultipliedElementByElementWhateverTheirBytes) {
  const std::string from = random_bytes(4000) + std::string(8, '\xFF');
  for (const Field& field : Field::all()) {
    const Element first = field.at(bytes_of(from), 7);
    const Element second = field.subtract(0, 1);
    Bytes sums(from.size());
    field.multiply_add(sums, bytes_of(from), first);
    field.multiply_add(sums, bytes_of(from), second);
    for (size_t i = 0; i < from.size() / field.element_bytes(); ++i) {
      ASSERT_EQ(field.at(sums, i),
                field.multiply(field.at(bytes_of(from), i), field.add(first, second)));
    }
  }
}

TEST(Field, LagrangeWeightsGiveAPolynomialElsewhere) {
  const std::vector<Element> points{3, 9, 4};
  for (const Field& field : Field::all()) {
    const auto value = [&](Element x) { return field.add(field.multiply(x, field.add(x, 77)), 5); };
    for (const Element x : {0U, 9U, 200U}) {
      const std::vector<Element> weights = field.lagrange(points, x);
      Element sum = 0;
      for (size_t i = 0; i < points.size(); ++i) {
        sum = field.add(sum, field.multiply(weights[i], value(points[i])));
      }
      EXPECT_EQ(sum, value(x));
    }
  }
}

}  // namespace
}  // namespace blindfetch::testing
