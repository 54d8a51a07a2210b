<?xml version="1.0" encoding="UTF-8"?>
<!-- lossy.xml, in the spelling of Fast DDS 3. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="lossy" is_default_profile="true">
    <rtps>
      <propertiesPolicy><properties><property>
        <name>fastdds.ignore_local_endpoints</name><value>${CBA_IGNORE_OWN_TOPICS}</value>
      </property></properties></propertiesPolicy>
    </rtps>
  </participant>
  <data_writer profile_name="lossy" is_default_profile="true">
    <times>
      <heartbeat_period><sec>0</sec><nanosec>100000000</nanosec></heartbeat_period>
    </times>
  </data_writer>
</profiles>
