import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.csv.QuoteMode;

/**
 * CommonsCsv ROWS FORMAT...: writes the rows to 0.csv, 1.csv and so on. ROWS has values in hex, or "null", with
 * commas between them. A FORMAT is a preset's name, then any of " setting=value".
 */
public class CommonsCsv {
  static CSVFormat formatOf(String description) {
    String[] words = description.split(" ");
    CSVFormat.Builder format = CSVFormat.valueOf(words[0]).builder();
    // Releases before 1.10 gave this preset a quote by mistake.
    if (words[0].equals("PostgreSQLText")) format.setQuote((Character) null);
    for (int i = 1; i < words.length; i++) {
      String[] setting = words[i].split("=", 2);
      String value = setting[1];
      switch (setting[0]) {
        case "separator" -> format.setDelimiter(value);
        case "quote" -> format.setQuote(value.charAt(0));
        case "escape" -> format.setEscape(value.charAt(0));
        case "null-text" -> format.setNullString(value);
        case "header" -> format.setHeader("a", "#b", "c d");
        case "quote-mode" -> format.setQuoteMode(QuoteMode.valueOf(value.toUpperCase().replace('-', '_')));
        default -> throw new IllegalArgumentException(words[i]);
      }
    }
    return format.build();
  }

  public static void main(String[] args) throws Exception {
    List<String> rows = Files.readAllLines(Path.of(args[0]));
    for (int i = 1; i < args.length; i++) {
      try (Writer out = Files.newBufferedWriter(Path.of(i - 1 + ".csv"));
          CSVPrinter printer = new CSVPrinter(out, formatOf(args[i]))) {
        for (String row : rows) {
          for (String hex : row.split(",", -1))
            printer.print(
                hex.equals("null") ? null : new String(HexFormat.of().parseHex(hex), StandardCharsets.UTF_8));
          printer.println();
        }
      }
    }
  }
}
