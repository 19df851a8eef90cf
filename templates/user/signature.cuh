// Puts a table of a user's kernel's parameters among its data, where the host finds it by its mark.
// generator/user/arguments.cpp reads the table. This comes before the user's source and macros.
#pragma once

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

// A user may ask for C++14, which cannot join these two.
namespace smmforge {
namespace signature {

enum : unsigned char { kOpaque, kSigned, kUnsigned, kFloat, kBfloat, kComplex, kBool, kChar };
enum : unsigned char { kValue, kArray, kConstArray, kEnd = 0xff };

template <unsigned char Kind, unsigned Bytes>
struct Numbers {
  static constexpr unsigned char kNumber = Kind;
  static constexpr unsigned char kNumberBytes = Bytes;
};

// These are 0 for void, and for a struct that is only declared.
template <class T, class = void>
struct Extent {
  static constexpr unsigned kBytes = 0;
  static constexpr unsigned char kAlignment = 0;
};
template <class T>
struct Extent<T, decltype(void(sizeof(T)))> {
  static constexpr unsigned kBytes = sizeof(T);
  static constexpr unsigned char kAlignment = alignof(T) < 128 ? alignof(T) : 128;
};

template <class T>
struct Element : Numbers<__is_enum(T) ? kSigned : kOpaque, __is_enum(T) ? Extent<T>::kBytes : 0> {};

// Every library's complex number is a template with two parts.
template <template <class> class Pair>
struct Element<Pair<float>> : Numbers<Extent<Pair<float>>::kBytes == 8 ? kFloat : kOpaque, 4> {};
template <template <class> class Pair>
struct Element<Pair<double>> : Numbers<Extent<Pair<double>>::kBytes == 16 ? kFloat : kOpaque, 8> {};

#define SMMFORGE_ELEMENT(Type, kind, bytes) \
  template <>                               \
  struct Element<Type> : Numbers<kind, bytes> {}
#define SMMFORGE_ELEMENTS(Type, vector, kind)      \
  SMMFORGE_ELEMENT(Type, kind, sizeof(Type));      \
  SMMFORGE_ELEMENT(vector##2, kind, sizeof(Type)); \
  SMMFORGE_ELEMENT(vector##3, kind, sizeof(Type)); \
  SMMFORGE_ELEMENT(vector##4, kind, sizeof(Type))

SMMFORGE_ELEMENTS(float, float, kFloat);
SMMFORGE_ELEMENTS(int, int, kSigned);
SMMFORGE_ELEMENTS(unsigned, uint, kUnsigned);
SMMFORGE_ELEMENTS(short, short, kSigned);
SMMFORGE_ELEMENTS(unsigned short, ushort, kUnsigned);
SMMFORGE_ELEMENTS(signed char, char, kSigned);
SMMFORGE_ELEMENTS(unsigned char, uchar, kUnsigned);
SMMFORGE_ELEMENT(double, kFloat, 8);
SMMFORGE_ELEMENT(double2, kFloat, 8);
SMMFORGE_ELEMENT(double3, kFloat, 8);
SMMFORGE_ELEMENT(long, kSigned, 8);
SMMFORGE_ELEMENT(long long, kSigned, 8);
SMMFORGE_ELEMENT(unsigned long, kUnsigned, 8);
SMMFORGE_ELEMENT(unsigned long long, kUnsigned, 8);
SMMFORGE_ELEMENT(char, kChar, 1);
SMMFORGE_ELEMENT(bool, kBool, 1);
SMMFORGE_ELEMENT(__half, kFloat, 2);
SMMFORGE_ELEMENT(__half2, kFloat, 2);
SMMFORGE_ELEMENT(__nv_bfloat16, kBfloat, 2);
SMMFORGE_ELEMENT(__nv_bfloat162, kBfloat, 2);
#undef SMMFORGE_ELEMENTS
#undef SMMFORGE_ELEMENT

template <unsigned char Passing, class T>
struct Row {
  unsigned char passing = Passing;
  unsigned char number = Element<T>::kNumber;
  unsigned char number_bytes = Element<T>::kNumberBytes;
  unsigned char alignment = Extent<T>::kAlignment;
  unsigned char bytes[4] = {Extent<T>::kBytes & 0xff, Extent<T>::kBytes >> 8 & 0xff,
                            Extent<T>::kBytes >> 16 & 0xff, 1};
};
template <unsigned char Passing, class T>
struct Row<Passing, volatile T> : Row<Passing, T> {};

template <class T>
struct Parameter : Row<kValue, T> {};
template <class T>
struct Parameter<T*> : Row<kArray, T> {};
template <class T>
struct Parameter<const T*> : Row<kConstArray, T> {};

template <class... Types>
struct Rows {
  Row<kEnd, void> last;
};
template <class First, class... Types>
struct Rows<First, Types...> {
  Parameter<First> first;
  Rows<Types...> others;
};

template <class... Types>
struct Table {
  char mark[8] = {0x7f, 's', 'm', 'm', 'f', 's', 'i', 'g'};
  Rows<Types...> rows;
};

template <class... Types>
Table<Types...> table_of(void (*kernel)(Types...));

}  // namespace signature
}  // namespace smmforge
