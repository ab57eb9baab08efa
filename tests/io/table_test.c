/* Each file here goes through both the whole-file table and the reader, fed one byte at a time. */
#include "tests/support/test.h"

static const char *const names[] = {"t", "flow_rate", NULL};
static const TdTableOptions options = {.missing = (const char *const[]){"-999", "?", NULL}, .expected = names};

/* The two named columns as "t flow;t flow;", or the error. */
static char *read_whole(const char *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdTable) table = td_table_parse("file", text, strlen(text), &options, &error);
  double values[16];
  TdColumnTarget targets[] = {{0, values, 2}, {0, values + 1, 2}};
  for (size_t index = 0; !error && index < 2; index++)
    td_columns_find(td_table_columns(table), names[index], &targets[index].column, &error);
  if (!error) {
    td_columns_mark_sorted(td_table_columns(table), targets[0].column);
    td_table_numbers(table, targets, 2, &error);
  }
  if (error)
    return g_strdup(error->message);
  GString *result = g_string_new(NULL);
  for (size_t row = 0; row < td_table_rows(table); row++)
    g_string_append_printf(result, "%g %g;", values[2 * row], values[2 * row + 1]);
  return g_string_free(result, false);
}

static bool append_row(TdReader *reader, GString *result, GError **error) {
  double values[2];
  for (size_t index = 0, column; index < 2; index++) {
    if (!td_columns_find(td_reader_columns(reader), names[index], &column, error))
      return false;
    if (index == 0)
      td_columns_mark_sorted(td_reader_columns(reader), column);
    if (!td_reader_number(reader, column, &values[index], error))
      return false;
  }
  g_string_append_printf(result, "%g %g;", values[0], values[1]);
  return true;
}

/* The same, with each error in its row's place. */
static char *read_bytewise(const char *text) {
  g_autoptr(TdReader) reader = td_reader_new("file", &options);
  GString *result = g_string_new(NULL);
  for (TdReadStatus status = TD_READ_MORE; status != TD_READ_END && status != TD_READ_FAILED;) {
    g_autoptr(GError) error = NULL;
    status = td_reader_next(reader, &error);
    if (status == TD_READ_MORE && *text)
      td_reader_feed(reader, text++, 1);
    else if (status == TD_READ_MORE)
      td_reader_end(reader);
    else if (status == TD_READ_ROW)
      append_row(reader, result, &error);
    if (error)
      g_string_append_printf(result, "%s;", error->message);
  }
  return g_string_free(result, false);
}

static void check_whole(const char *text, const char *want) {
  g_autofree char *got = read_whole(text);
  if (CHECK_CONTAINS(got, want) && g_str_has_suffix(want, ";"))
    test_check(g_str_equal(got, want), got, __FILE__, __LINE__);
}

static void check_both(const char *text, const char *want) {
  check_whole(text, want);
  g_autofree char *got = read_bytewise(text);
  if (CHECK_CONTAINS(got, want) && g_str_has_suffix(want, ";"))
    test_check(g_str_equal(got, want), got, __FILE__, __LINE__);
}

TEST(table, files_as_people_save_them) {
  const char *files[] = {
      "t,flow_rate\n1,-0.5\n2,\n3,1234.5\n",
      "\xEF\xBB\xBFt,flow_rate\r\n1,-0.5\r\n2,NA\r\n3,1234.5",
      "t,flow_rate\r1,-.5\r2,NaN\r3,1.2345E+03\r\r\r",
      "t;flow_rate\n1;-0,5\n2;N/A\n3;1.234,5\n;\n;\n",
      "t\tflow_rate\n1\t\u22120,5\n2\t\n3\t1\u00A0234,5\n",
      "sep=|\nt|flow_rate\n1|-0.5\n2|null\n3|1,234.5\n",
      " T , Flow Rate \n 1 , -0.5 \n   \n2, ?\n,\n3, \"1,234.5\"\n",
      "\"flow_rate\",\"note\",\"t\",\n\"-0.5\",\"a, \"\"b\"\"\",\"1\",\n\"\",5\" pipe,\"2\",\n1234.5,,3\n",
      "Pump 3, weekly report\n\nt,flow_rate\n1,-0.5\n2,-999.0\n3,1234.5\n",
      "Exported,2024-01-05\nRows,3\n\n,Sensors\nt,flow_rate\n1,-0.5\n2,#N/A\n3,1234.5\n",
      "# made by a script\n# t,flow_rate\n1,-0.5\n# paused, 2 s\n2,nan\n3,1234.5\n",
      "```csv\n,t,flow_rate\n0,1,-0.5\n1,2,\n2,3,1234.5\n```\n",
      "t;flow_rate;Size, cm, raw\n1;-0.5;1\n2;;1\n3;1234.5;1\n",
  };
  for (size_t index = 0; index < G_N_ELEMENTS(files); index++)
    check_both(files[index], "1 -0.5;2 nan;3 1234.5;");
}

TEST(table, faults_name_the_line_and_the_cause) {
  const char *cases[][2] = {
      {"", "file:1: error: the file is empty"},
      {"t,flow\n1,2\n", "no column 'flow_rate'; the columns are 't', 'flow'"},
      {"1,2\n3,4\n", "needs a header"},
      {"t,flow_rate,t\n1,2,3\n", "more than one column 't'"},
      {"t,flow_rate\n1,2\n\n2,about 3\n", "file:4: error: column 'flow_rate': 'about 3' is not a number"},
      {"t,flow_rate\ns,l/min\n1,2\n", "units"},
      {"t,flow_rate\n1,2\n2,inf\n", "must be finite"},
      {"t,flow_rate\n1,1e999\n", "is not a number"},
      {"t,flow_rate\n1,1,234\n", "file:2: error: this row has 3 cells, but the header has 2"},
      {"t,flow_rate\n1,2\n2", "file:3: error: this row has 1 cell,"},
      {"t,flow_rate\n1,\"2\n2,3\n", "file:2: error: a quote opens"},
      {"t,flow_rate\n1,2.5\n2,\"1,234\"\n", "'1,234' is ambiguous"},
      {"t;flow_rate\n1;1,234\n", "--type flow_rate=decimal-comma"},
      {"t;flow_rate\n1;1.234\n", "'1.234' is ambiguous"},
      {"t;flow_rate\n1;1.5\n2;2,5\n", "has a decimal comma, but"},
      {"t,flow_rate\n03/04/2025,1\n04/04/2025,2\n", "--type t=dmy"},
      {"t,flow_rate\n13/04/2025,1\n04/14/2025,2\n", "file:3: error: column 't': '04/14/2025' is not a date with"},
      {"t,flow_rate\n19580329,1\n19580431,2\n", "--type t=date or --type t=number"},
      {"t,flow_rate\n2025-01-01,1\n45000,2\n", "the column holds dates"},
      {"t,flow_rate\n23:59,1\n00:01,2\n", "past midnight"},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
    check_both(cases[index][0], cases[index][1]);
  check_whole("site,t,flow_rate\na,1,2\nb,2,2\nTotal,3,4\n", "file:4: error: the last row holds totals");
  check_whole("t,flow_rate,note\n1,2,\"two\nlines\"\n2,x,\n", "file:4: error: column 'flow_rate'");
}

TEST(table, other_cells_settle_a_spelling) {
  check_whole("t,flow_rate\n02/01/1970,1\n13/01/1970,2\n", "1 1;12 2;");
  check_whole("t,flow_rate\n02/01/1970,1\n02/13/1970,2\n", "31 1;43 2;");
  check_whole("t;flow_rate\n1;1,234\n2;0,125\n", "1 1.234;2 0.125;");
  check_whole("t;flow_rate\n1;1.234\n2;2.5\n", "1 1.234;2 2.5;");
  check_whole("t,flow_rate\n1,\"1,234\"\n2,\"2,000.5\"\n", "1 1234;2 2000.5;");
  check_whole("t,flow_rate\n20000101,1\n5,2\n", "2.00001e+07 1;5 2;");
  check_both("t;flow_rate\n0,5;1.234\n", "0.5 1234;");
  check_both("t\tflow_rate\n1\t1.234\n", "1 1.234;");
  check_both("t,flow_rate\n1,2\n2,100000000000000000000000\n", "1 2;2 1e+23;");
}

TEST(table, a_reader_goes_on_after_bad_rows) {
  g_autofree char *got = read_bytewise("t,flow_rate\nx\n1,\"2\n2,3\n3,y\n4,5\n");
  CHECK_CONTAINS(got, "file:2: error: this row has 1 cell");
  CHECK_CONTAINS(got, "never closed;2 3;file:5: error");
  CHECK(g_str_has_suffix(got, ";4 5;"));
}

TEST(table, a_reader_does_not_wait_for_the_next_line) {
  g_autoptr(TdReader) reader = td_reader_new("file", &options);
  td_reader_feed(reader, "t,flow_rate\r", 12);
  CHECK(td_reader_next(reader, NULL) == TD_READ_HEADER);
  td_reader_feed(reader, "\n1,2\r", 5);
  CHECK(td_reader_next(reader, NULL) == TD_READ_ROW && td_reader_line(reader) == 2);
  CHECK(td_reader_next(reader, NULL) == TD_READ_MORE);
}

TEST(table, a_reader_drops_a_line_past_the_limit) {
  g_autoptr(TdReader) reader = td_reader_new("file", &options);
  td_reader_feed(reader, "t,flow_rate\n", 12);
  CHECK(td_reader_next(reader, NULL) == TD_READ_HEADER);
  g_autofree char *megabyte = g_strnfill(1 << 20, '7');
  int refusals = 0;
  for (int count = 0; count < 20; count++) {
    td_reader_feed(reader, megabyte, 1 << 20);
    while (td_reader_next(reader, NULL) == TD_READ_BAD_ROW)
      refusals++;
  }
  td_reader_feed(reader, "7\n1,2\n", 6);
  CHECK(refusals == 1 && td_reader_next(reader, NULL) == TD_READ_ROW && td_reader_line(reader) == 3);
}

TEST(table, one_column) {
  g_autoptr(GError) error = NULL;
  const char *text = "Title\n\ny\n1,5\n\"\"\nNA\n2\n\n\n";
  g_autoptr(TdTable) table = td_table_parse("file", text, strlen(text), NULL, &error);
  REQUIRE(table && td_table_rows(table) == 4, error);
  double value;
  CHECK(td_table_number(table, 0, 0, &value, NULL) && value == 1.5);
  CHECK(td_table_is_missing(table, 1, 0) && td_table_line(table, 3) == 7);
  REQUIRE(!td_table_parse("file", "y\n1\n\n2\n", 7, NULL, &error), NULL);
  CHECK_CONTAINS(error->message, "file:3: error: a blank line in column 'y'");
}

TEST(table, text_cells_read_back_as_they_were_written) {
  const char *texts[] = {"=1+1",       "'=x",      "@a",         "-b", "-5",  "+", "a,b",
                         "say \"hi\"", " padded ", "two\nlines", "Na", "# 1", "水"};
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_write_text(writer, "name,size\n");
  for (size_t row = 0; row < G_N_ELEMENTS(texts); row++) {
    td_csv_text(writer, texts[row]);
    td_csv_number(writer, (double)row);
    td_write_line_end(writer);
  }
  const char *text = td_writer_text(writer, NULL);
  CHECK_CONTAINS(text, "\n'=1+1,0\n''=x,1\n'@a,2\n'-b,3\n-5,4\n");
  g_autoptr(TdTable) table = td_table_parse("file", text, strlen(text), NULL, NULL);
  REQUIRE(table && td_table_rows(table) == G_N_ELEMENTS(texts), NULL);
  for (size_t row = 0; row < G_N_ELEMENTS(texts); row++)
    CHECK(g_str_equal(td_table_text(table, row, 0), texts[row]) && !td_table_is_missing(table, row, 0));
}

TEST(table, rows_are_written_as_they_were) {
  const char *text = "a;b\r\n-1,50;\"=cmd()\"\r\n2;3;\r\n";
  g_autoptr(TdTable) table = td_table_parse("file", text, strlen(text), NULL, NULL);
  double value;
  REQUIRE(table && td_table_number(table, 0, 0, &value, NULL), NULL);
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_table_write_header(table, writer);
  for (size_t row = 0; row < 2; row++) {
    td_write_line_end(writer);
    td_table_write_row(table, row, writer);
    td_csv_number(writer, 0.25);
  }
  CHECK_CONTAINS(td_writer_text(writer, NULL), "a;b\n-1,50;'=cmd();0,25\n2;3;0,25");
}

TEST(table, files_that_are_not_utf8) {
  g_autoptr(GError) error = NULL;
  const char *path = test_file("data.csv", "");
  REQUIRE(td_file_replace(path, "\xFF\xFEy\0\n\0007\0\n\0", 10, &error), error);
  g_autoptr(TdTable) table = td_table_load(path, NULL, &error);
  REQUIRE(table, error);
  CHECK(g_str_equal(td_table_text(table, 0, 0), "7"));
  REQUIRE(!td_table_load(test_file("book.csv", "PK\3\4 and so on"), NULL, &error), NULL);
  CHECK_CONTAINS(error->message, "save it as CSV");
  CHECK(!td_text_load(path, 9, NULL, NULL));
}
