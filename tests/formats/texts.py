"""Files of other tools, which the tests of both reading and fuzzing use."""

XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- a kitchen -->
<smile version="1.0" id="Kitchen" numsamples="1000">
  <nodes>
    <cpt id="oven"><state id="on"/><state id="off"/><probabilities>0.4 0.6</probabilities></cpt>
    <cpt id="pan">
      <state id="empty"/><state id="oil"/><state id="water"/>
      <probabilities>0.2 0.3 0.5</probabilities>
    </cpt>
    <cpt id="smoke">
      <state id="yes"/><state id="no"/>
      <parents>oven pan</parents>
      <probabilities>0.5 0.5 0.9 0.1 0.1 0.9 0 1 0.05 0.95 0 1</probabilities>
    </cpt>
    <deterministic id="bell">
      <state id="quiet"/><state id="loud"/>
      <parents>smoke</parents>
      <resultingstates>loud quiet</resultingstates>
    </deterministic>
  </nodes>
  <extensions><genie version="1.0" name="Kitchen"><submodel id="s">
    <node id="oven"><name>Gas oven</name><position>10 20 50 40</position></node>
  </submodel></genie></extensions>
</smile>
"""
HUGIN_CLASS = """% saved by the editor
class garden
{
  inputs = (); outputs = ();
  HR_Desc = "a; {b}";
  node soil { states = ("clay" "sand"); }
  node moss { states = ("yes" "no"); }
  potential (soil) { data = ( 3 1 ); }
  potential (moss | soil) { data = (( 4 1 ) ( 0.1 0.9 )); }
} % class garden
"""
BINNED = """network dose { }
variable mg { type discrete [ 3 ] { [0,5), [5, 10], (10,inf] }; property rule = mg{lo|hi}; }
variable kg { type discrete [ 2 ] { [0;60[, [60;99] }; property see = http://a.example; }
variable rash { type discrete [ 2 ] { no, yes }; }
probability ( mg ) { table 0.5, 0.25, 0.25; }
probability ( kg ) { table 0.2, 0.8; }
probability ( rash | mg, kg ) {
  ((10,inf], [60;99]) 0.4, 0.6;
  ((10,inf],[0;60[) 0.2, 0.8;
  ([0,5), [0;60[) 0.9, 0.1; ([0,5), [60;99]) 1, 0;
  ([5, 10], [0;60[) 0.6, 0.4;
  ([5, 10], [60;99]) 0.8, 0.2;
}
"""
R_SCRIPT = """library(dagitty)  # it's needed
hidden <- c("mood")
g <- dagitty::dagitty(
  layout = TRUE, x = "dag {\\n mood -> sleep -> \\"exam mark\\"; mood -> \\"exam mark\\" }"
)
exposures(g) <- "sleep"; outcomes(g) = c("exam mark")
latents(g) <-
  hidden
coordinates(g) <- list(x = c(sleep = 1, mood = -2), y = c(sleep = 3, mood = 4))
g <- graphLayout(g)
for (i in 1:3) { print(paths(g)$open[i]) }
fit <- glm(mark ~ sleep, family = poisson())
"""
