/* What the files of this folder share: the calendar's rules, its English names, and checked readings. */
#pragma once

#include "date/date.h"

enum { LAST_YEAR = 9999, SHORT_NAME_LENGTH = 3, FRACTION_DIGITS = 9, DAYS_IN_WEEK = 7, MONTHS_IN_YEAR = 12 };

extern const char *const month_names[MONTHS_IN_YEAR];
extern const char *const weekday_names[DAYS_IN_WEEK]; /* from Monday */
extern const uint32_t powers_of_ten_to_nine[FRACTION_DIGITS + 1];

int day_of_year(const struct moment *moment);

/* From 1 for Monday to 7. */
int day_of_week(const struct moment *moment);

/* Each stores numbers as they were read, or says why they are no day, time or zone. */
const char *set_day(struct moment *moment, int year, int month, int day);
const char *set_day_of_year(struct moment *moment, int year, int day);
const char *set_day_of_week(struct moment *moment, int year, int week, int day);
const char *set_time(struct moment *moment, int hour, int minute, int second);

const char *check_weekday(const struct moment *moment, int weekday);

/* From the 12-hour clock; -1, which set_time refuses, if it has no such hour. */
static inline int hour_of_day(int hour, bool afternoon) {
    return hour < 1 || hour > 12 ? -1 : hour % 12 + (afternoon ? 12 : 0);
}
