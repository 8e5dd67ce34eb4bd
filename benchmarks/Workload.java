import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import optimisation.PopulationOptimisation;
import optimisation.PopulationOptimiser;
import org.spiderland.Psh.Params;
import org.spiderland.Psh.Program;

/** Prints the seconds that OptoPsh takes over each line of a workload. See engine.py. */
public class Workload extends PopulationOptimisation {
    public static void main(String[] arguments) throws Exception {
        List<String> lines = Files.readAllLines(Path.of(arguments[1]));
        for (int pass = 0; pass < 2; pass++) { // The first pass warms up the JVM.
            for (String line : lines) {
                double seconds = new Workload().time(arguments[0], arguments[2], line.split(" ", 3));
                if (pass == 1) System.out.println("seconds " + seconds);
            }
        }
    }

    double time(String parameterFile, String dim, String[] line) throws Exception {
        HashMap<String, String> parameters = Params.ReadFromFile(Path.of(parameterFile).toFile());
        parameters.put("optimisation.problems", line[0].substring(1));
        parameters.put("optimisation.dimensions", dim);
        parameters.put("optimisation.popsize", line[1]);
        parameters.put("optimisation.moves", "" + (1000 / Integer.parseInt(line[1]) - 1));
        parameters.put("optimisation.runs", "10");
        SetParams(parameters);
        InitFromParameters();
        PopulationOptimiser optimiser = new PopulationOptimiser();
        optimiser._program = new Program(_interpreter, line[2]);
        long start = System.nanoTime();
        EvaluateIndividual(optimiser, true);
        return (System.nanoTime() - start) / 1e9;
    }
}
