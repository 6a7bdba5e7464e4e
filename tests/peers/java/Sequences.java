import java.io.PrintWriter;
import java.util.Arrays;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Hadoop's own reader and writer. "dump FILE..." lists each file's records in FILE.txt. "copy FILE MODE.CODEC..."
 * writes the records again to files of those names, with no metadata.
 */
public class Sequences {
  static final Configuration conf = new Configuration();

  interface Visitor {
    void visit(Writable key, Writable value) throws Exception;
  }

  static SequenceFile.Reader open(String file) throws Exception {
    return new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(file)));
  }

  static void forEach(SequenceFile.Reader in, Visitor visitor) throws Exception {
    Writable key = (Writable) ReflectionUtils.newInstance(in.getKeyClass(), conf);
    Writable value = (Writable) ReflectionUtils.newInstance(in.getValueClass(), conf);
    while (in.next(key, value)) visitor.visit(key, value);
  }

  static String show(Writable writable) {
    if (!(writable instanceof MapWritable map))
      return writable.getClass().getSimpleName() + ":" + writable;
    TreeMap<String, String> sorted = new TreeMap<>();
    map.forEach((name, value) -> sorted.put(name.toString(), show(value)));
    return sorted.toString();
  }

  static void dump(String file) throws Exception {
    try (SequenceFile.Reader in = open(file); PrintWriter out = new PrintWriter(file + ".txt", "UTF-8")) {
      out.println(in.getMetadata().get(new Text("fixrec.field.1.name")));
      forEach(in, (key, value) -> out.println(show(key) + " " + show(value)));
    }
  }

  static void copy(String file, String name) throws Exception {
    String[] parts = name.split("\\.");
    Class<?> codec = Class.forName("org.apache.hadoop.io.compress." + parts[1]);
    try (SequenceFile.Reader in = open(file);
        var stream = FileSystem.getLocal(conf).getRaw().create(new Path(name));
        SequenceFile.Writer out = SequenceFile.createWriter(conf,
            SequenceFile.Writer.stream(stream),
            SequenceFile.Writer.keyClass(in.getKeyClass()),
            SequenceFile.Writer.valueClass(in.getValueClass()),
            SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(parts[0]),
                (CompressionCodec) ReflectionUtils.newInstance(codec, conf)))) {
      forEach(in, out::append);
    }
  }

  public static void main(String[] args) throws Exception {
    boolean copying = args[0].equals("copy");
    for (String name : Arrays.copyOfRange(args, copying ? 2 : 1, args.length)) {
      if (copying) copy(args[1], name);
      else dump(name);
    }
  }
}
