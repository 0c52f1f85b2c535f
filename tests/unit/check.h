/* cmocka, and what it needs before it. */
#ifndef BDB_TESTS_CHECK_H
#define BDB_TESTS_CHECK_H
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
