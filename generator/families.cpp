#include "generator/families.hpp"

#include "generator/batch/family.hpp"
#include "generator/core/words.hpp"
#include "generator/elementwise/family.hpp"
#include "generator/hll/family.hpp"
#include "generator/norms/family.hpp"
#include "generator/pencil/family.hpp"
#include "generator/product/blockwise/family.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/smm/family.hpp"
#include "generator/transpose/family.hpp"

namespace smmforge {

const Family* family_named(std::string_view name) {
  for (const Family* family : std::initializer_list<const Family*>{
           &smm::family(), &transpose::family(), &norms::family(), &pencil::family(),
           &hll::family(), &batch::family(), &patch::family(), &blockwise::family(),
           &elementwise::family()}) {
    if (same_word(family->name(), name)) return family;
  }
  return nullptr;
}

}  // namespace smmforge
