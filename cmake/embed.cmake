# Writes OUTPUT, a C++ file whose FUNCTION returns the FILES under ROOT as an array of {name, text}.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" contents)
  string(APPEND entries "      {\"${file}\", R\"embedded(${contents})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"generator/core/sources.hpp\"

namespace smmforge {

std::span<const TemplateFile> ${FUNCTION}() {
  static constexpr TemplateFile kFiles[] = {
${entries}  };
  return kFiles;
}

}  // namespace smmforge
")
