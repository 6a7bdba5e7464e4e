import java.io.FileInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.SnappyCodec;
import org.apache.hadoop.util.LineReader;
import org.apache.hadoop.util.ReflectionUtils;

/** WriteSequence none|snappy INPUT OUTPUT: each line after the header, unparsed, under its number. */
public class WriteSequence {
    public static void main(String[] arguments) throws Exception {
        Configuration settings = new Configuration();
        settings.setInt("io.file.buffer.size", 1 << 20);
        Writer.Option compression = arguments[0].equals("snappy")
            ? Writer.compression(CompressionType.BLOCK, ReflectionUtils.newInstance(SnappyCodec.class, settings))
            : Writer.compression(CompressionType.NONE);
        // The raw file system spares Hadoop its checksum files.
        try (var input = new LineReader(new FileInputStream(arguments[1]), settings);
             var output = FileSystem.getLocal(settings).getRaw().create(new Path(arguments[2]));
             var writer = SequenceFile.createWriter(settings, Writer.stream(output), compression,
                 Writer.keyClass(LongWritable.class), Writer.valueClass(Text.class))) {
            Text line = new Text();
            LongWritable number = new LongWritable();
            input.readLine(line);
            while (input.readLine(line) > 0) {
                number.set(number.get() + 1);
                writer.append(number, line);
            }
        }
    }
}
